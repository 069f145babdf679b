package programs

// serviceTools has the rows for hosting platforms and other services. Most of them send a token to whichever server
// they are pointed at, so their rows refuse the flags and variables that name one.
var serviceTools = [...]Tool{
	{
		Name:     "fly",
		Aliases:  "flyctl",
		Uses:     "fly",
		Vars:     "FLY_",
		Settable: "FLY_APP FLY_ORG FLY_REGION FLY_API_TOKEN FLY_ACCESS_TOKEN FLY_NO_UPDATE_CHECK",
		Unsafe: Calls{
			Flags:   "--debug --nixpacks --buildkit-addr",
			Verbs:   "mcp launch curl settings",
			Phrases: [][]string{{"auth", "docker"}},
		},
	},
	{
		Name:     "vercel",
		Aliases:  "vc",
		Uses:     "vercel",
		Vars:     "VERCEL_",
		Settable: "VERCEL_ORG_ID VERCEL_PROJECT_ID VERCEL_TOKEN VERCEL_TELEMETRY_DISABLED",
		Only: Calls{ // Any other subcommand is a directory to deploy, or an extension.
			Verbs: "whoami ls list inspect logs log domains dns certs alias project projects teams switch link " +
				"promote rollback redeploy remove rm env git integration login logout activity alerts blob cache " +
				"contract cron crons firewall flags metrics redirects routes rr rolling-release target traces usage",
		},
		Unsafe: Calls{
			Flags:   "--api -Q --global-config -d --debug",
			Phrases: [][]string{{"env", "run"}, {"env", "pull"}},
		},
		// A deploy evaluates vercel.ts, and may build here.
		RunsCode: Calls{Verbs: "deploy dev build pull", Bare: true},
		FromNPM:  true,
	},
	{
		Name:      "wrangler",
		Uses:      "wrangler",
		Vars:      "CLOUDFLARE_ WRANGLER_ CF_API_",
		Settable:  "CLOUDFLARE_ACCOUNT_ID CLOUDFLARE_API_TOKEN CLOUDFLARE_ENV WRANGLER_SEND_METRICS",
		NeedsNone: "--dry-run --local",
		// wrangler takes the address of its server from the project's .env too, so no call is safe without a Yes.
		RunsCode: Calls{
			Flags: "--remote",
			Verbs: "deploy publish versions deployments rollback delete secret tail whoami login logout " +
				"queues vectorize hyperdrive workflows triggers",
			Phrases: [][]string{
				{"pages", "deploy"}, {"pages", "project"}, {"pages", "deployment"}, {"pages", "secret"},
				{"kv", "namespace"}, {"r2", "bucket"}, {"d1", "create"}, {"d1", "list"}, {"d1", "info"},
			},
		},
		FromNPM: true,
	},
	{
		Name:     "cloudflared",
		Uses:     "cloudflared",
		Vars:     "TUNNEL_",
		Settable: "TUNNEL_URL TUNNEL_LOGLEVEL",
		Only:     Calls{Verbs: "tunnel"},
		// Its config file can set any flag.
		Unsafe:   Calls{Flags: "-api-url -config -cacert"},
		Config:   []string{".cloudflared/config.yml"},
		Behavior: Behavior{OneDash: true},
	},
	{
		Name:     "netlify",
		Aliases:  "ntl",
		Uses:     "netlify",
		Vars:     "NETLIFY_",
		Settable: "NETLIFY_SITE_ID NETLIFY_AUTH_TOKEN",
		Only: Calls{
			Verbs:    "status link unlink api open watch login logout switch",
			Patterns: "sites:* env:* logs:* blobs:* functions:list",
		},
		// The pattern is for those operations of netlify api that return a site's variables.
		Unsafe:   Calls{Flags: "--debug --http-proxy --http-proxy-certificate-filename", Patterns: "get*EnvVar*"},
		RunsCode: Calls{Verbs: "deploy build dev dev:exec serve init functions:serve functions:build"},
		FromNPM:  true,
	},
	{
		Name:     "firebase",
		Uses:     "firebase gcloud",
		Vars:     "FIREBASE_",
		Settable: "FIREBASE_TOKEN",
		Only: Calls{
			Verbs: "use login logout login:list target",
			Patterns: "projects:* apps:* firestore:* database:* remoteconfig:* target:* hosting:sites:* " +
				"hosting:channel:list functions:list functions:log functions:secrets:*",
		},
		Unsafe:   Calls{Flags: "--debug"},
		RunsCode: Calls{Verbs: "deploy serve init hosting:channel:deploy functions:shell emulators:exec"},
		FromNPM:  true,
	},
	{
		Name:     "supabase",
		Uses:     "supabase",
		Vars:     "SUPABASE_",
		Settable: "SUPABASE_ACCESS_TOKEN SUPABASE_DB_PASSWORD SUPABASE_PROJECT_ID",
		Config:   []string{".supabase/profile"}, // A profile names the server.
		Only: Calls{ // The local stack needs no login.
			Verbs: "whoami projects orgs link unlink secrets branches domains backups snippets sso login logout " +
				"network-bans network-restrictions postgres-config ssl-enforcement vanity-subdomains",
			Flags: "--linked --project-ref --project-id",
			Phrases: [][]string{
				{"db", "push"}, {"db", "pull"}, {"db", "dump"}, {"migration", "list"}, {"migration", "repair"},
				{"functions", "deploy"}, {"functions", "list"}, {"functions", "delete"}, {"config", "push"},
			},
		},
		// A dry run of a dump prints the password.
		Unsafe:  Calls{Flags: "--profile --debug --log-level --dry-run"},
		FromNPM: true,
	},
	{
		Name:     "railway",
		Uses:     "railway",
		Vars:     "RAILWAY_",
		Settable: "RAILWAY_TOKEN RAILWAY_API_TOKEN",
		Only: Calls{
			Verbs: "whoami status list link unlink up down redeploy logs service environment domain volume add " +
				"init variables variable login logout",
		},
		RunsCode: Calls{Verbs: "run local shell connect dev"},
		FromNPM:  true,
	},
	{
		Name:     "heroku",
		Uses:     "netrc",
		Vars:     "HEROKU_",
		Settable: "HEROKU_APP HEROKU_API_KEY HEROKU_ORGANIZATION",
		Config:   []string{".local/share/heroku"}, // its plugins
		Only: Calls{
			Verbs: "apps ps logs releases rollback restart scale addons domains certs pipelines access teams spaces " +
				"whoami login logout auth:whoami maintenance features buildpacks stack config:set config:unset " +
				"pg pg:info redis redis:info run run:detached create info",
			Patterns: "apps:* releases:* addons:* domains:* pipelines:* maintenance:* buildpacks:* pg:backups* " +
				"ps:restart ps:scale ps:stop ps:type",
		},
		// These start a program on this machine.
		Unsafe:   Calls{Verbs: "local psql update plugins", Patterns: "local:* plugins:* container:* *:open"},
		RunsCode: Calls{Verbs: "pg:psql pg:pull pg:push"},
	},
	{
		Name:     "stripe",
		Uses:     "stripe",
		Vars:     "STRIPE_",
		Settable: "STRIPE_API_KEY STRIPE_DEVICE_NAME STRIPE_PROJECT_NAME STRIPE_CLI_TELEMETRY_OPTOUT",
		Config:   []string{".config/stripe/plugins"},
		Unsafe: Calls{
			Flags: "--api-base --dashboard-base --config --log-level --show-headers",
			// A sample is given a .env with the keys, and serve is a web server for any directory.
			Verbs:    "config plugin apps samples serve daemon",
			Patterns: "--*-base --*-base=*",
		},
	},
	{
		Name:     "ngrok",
		Uses:     "ngrok",
		Vars:     "NGROK_",
		Settable: "NGROK_AUTHTOKEN",
		Only:     Calls{Verbs: "http tcp tls start diagnose"},
		Unsafe:   Calls{Flags: "--config", Patterns: "file:*"},
	},
	{
		Name:     "hf",
		Aliases:  "huggingface-cli",
		Uses:     "hf",
		Vars:     "HF_ HUGGING_FACE_",
		Settable: "HF_TOKEN HF_HUB_OFFLINE HF_HUB_DISABLE_PROGRESS_BARS HF_HUB_DISABLE_TELEMETRY HF_HUB_CACHE",
		Only: Calls{ // A job is given the token, and any other subcommand may be an extension.
			Verbs: "auth whoami login logout download upload upload-large-folder repo repos repo-files models " +
				"datasets spaces",
		},
		Unsafe: Calls{Flags: "--add-to-git-credential", Verbs: "jobs extensions"},
	},
	{Name: "clasp", Uses: "clasp"},
}
