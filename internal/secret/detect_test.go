package secret

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
)

// found returns the texts that Detect finds.
func found(text string, least Level) (values []string) {
	for _, s := range Detect(text, least) {
		values = append(values, text[s.Start:s.End])
	}
	return values
}

// syntaxes are the ways in which people write a password, which stands at §.
var syntaxes = [...]string{
	"spring.datasource.password=§\n",
	"db.password = §\r\n",
	"production:\n  password: §\n",
	"  password: >-\n    §\n",
	`db_password = "§"`,
	`{"password":"§","user":"app"}`,
	`"{\"password\": \"§\"}"`,
	"<password>§</password>",
	"<password><![CDATA[§]]></password>",
	`<add key="SmtpPassword" value="§" />`,
	`<string name="db_password">§</string>`,
	"<key>DB_PASSWORD</key>\n\t<string>§</string>",
	"<name>db.password</name>\n  <value>§</value>",
	"- name: DB_PASSWORD\n  value: §\n",
	"     7\t- name: DB_PASSWORD\n     8\t  value: §\n",
	"k8s/app.yaml:7:- name: DB_PASSWORD\nk8s/app.yaml-8-  value: §\n",
	"+- name: DB_PASSWORD\n+  value: §\n",
	`{"name": "DB_PASSWORD", "value": "§"}`,
	"variable \"db_password\" {\n  type    = string\n  default = \"§\"\n}",
	"\"db_password\": {\n  \"sensitive\": true,\n  \"type\": \"string\",\n  \"value\": \"§\"\n}",
	"\"override_special\": null,\n  \"result\": \"§\",\n",
	`define( 'DB_PASSWORD', '§' );`,
	`'password' => '§',`,
	`'password' => env('DB_PASSWORD', '§'),`,
	"const dbPassword: string = '§';",
	"const dbPassword =\n  '§';",
	`process.env.DB_PASSWORD || "§"`,
	`ds.setPassword("§");`,
	`password := []byte("§")`,
	"Server=db;User Id=sa;Password=§;Encrypt=true",
	"host=db password=§ sslmode=require",
	"jdbc:mysql://db/app?user=app&password=§&ssl=true",
	"app:§@tcp(db.corp.net:3306)/app",
	"CREATE ROLE app WITH LOGIN PASSWORD '§';",
	"CREATE USER app IDENTIFIED BY '§';",
	"ALTER USER app IDENTIFIED WITH mysql_native_password BY '§';",
	": 1700000000:0;mysql -u root -p§ app\n",
	"sshpass -p '§' ssh host",
	"curl -u admin:§ https://host",
	"docker login -u me --password § host",
	"PGPASSWORD=§ psql",
	"export PASSWORD_DB='§'",
	"set -gx DB_PASSWORD §\n",
	"ENV DB_PASSWORD §\n",
	"POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-§}\n",
	"machine host login me password §\n",
	"requirepass §\n",
	"fastcgi_param DB_PASSWORD §;\n",
	"Server=db;Uid=app;Pwd=§;",
	"DBPASS=§\n",
	"password:\u00a0§\n",
	"password = “§”",
	"bindpw §\n",
	`char password[] = "§";`,
	`val dbPassword: String? = "§"`,
	`password: Optional[str] = "§"`,
	`password = """§"""`,
	`password <- "§"`,
	"password: &db §\n",
	"password: ${DB_PASSWORD:§}\n",
	`ENV.fetch("DB_PASSWORD") { "§" }`,
	`<wsse:Password Type="PasswordText">§</wsse:Password>`,
	`<env name="DB_PASSWORD" force="true" value="§"/>`,
	`<meta-data android:name="app.PASSWORD" android:value="§"/>`,
	`{"key":"db_password","enabled":true,"value":"§"}`,
	"SET PASSWORD FOR 'app'@'%' = '§';",
	"**Password:** §\n",
	`req.SetBasicAuth("deploy", "§")`,
	`requests.get(url, auth=("deploy", "§"))`,
	"new NetworkCredential(\n  \"deploy\",\n  \"§\");",
	`smtp.PlainAuth("", "me@corp.net", "§", "smtp.corp.net")`,
	`server.login("me@corp.net", "§")`,
	`DriverManager.getConnection(url(db, 1), user, "§");`,
	`new PDO('mysql:host=db;dbname=shop', 'app', '§');`,
	`.basic_auth("app", Some("§"))`,
	"req.basic_auth 'app', '§'\n",
	"jdbc:oracle:thin:app/§@db.corp.net:1521:orcl",
	"echo '§' | docker login -u me --password-stdin",
	"echo § | sudo -S apt update",
	"echo 'root:§' | chpasswd",
	`ConvertTo-SecureString "§" -AsPlainText -Force`,
	"smbclient //host/share -U me%§",
	"gh secret set DB_PASSWORD --body '§'",
	"│ DB_PASSWORD │ § │",
	"\x1b[34m\"password\"\x1b[0m: \x1b[32m\"§\"\x1b[0m",
}

func TestEverySyntax(t *testing.T) {
	for _, syntax := range syntaxes {
		for _, value := range []string{mixed[:20], mixed[:32], "9f86d081" + "884c7d659a2feaa0c55ad015"} {
			if got := found(strings.Replace(syntax, "§", value, 1), Generated); len(got) != 1 || got[0] != value {
				t.Errorf("in %q, of %s found %q", syntax, value, got)
			}
		}
		for _, value := range []string{"Summer" + "2024!", "k8#Tz" + "!q2*Wm^7xR"} {
			if got := found(strings.Replace(syntax, "§", value, 1), Likely); len(got) != 1 || got[0] != value {
				t.Errorf("in %q, of %s found %q", syntax, value, got)
			}
		}
		for _, value := range []string{"changeme", "${DB_PASSWORD}", "your-password-here"} {
			if got := found(strings.Replace(syntax, "§", value, 1), Likely); got != nil {
				t.Errorf("in %q, found %q", syntax, got)
			}
		}
	}
}

func TestLevels(t *testing.T) {
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	webToken := func(claims string) string {
		return "eyJ" + "hbGciOiJIUzI1NiJ9." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "." + mixed
	}
	google, hex := "AIza"+mixed[:35], "9f86d081"+"884c7d659a2feaa0c55ad015"
	for want, texts := range map[Level][]string{
		Generated: {
			"origin\thttps://" + hex + "@git.corp.net/a.git (fetch)",
			"https://" + hex + ":x-oauth-basic@git.corp.net",
			"https://" + hex + ":x-access-token@git.corp.net", "https://" + hex + ":api_token@api.corp.net",
			"extraheader = AUTHORIZATION: basic " + encode("x-access-token:"+mixed),
			`"auth": "` + encode("me:Summer2024") + `"`,
			"aws configure set aws_secret_access_key " + mixed[:40],
			"REACT_APP_API_SECRET=" + mixed, `api_secret = "acme:prod:` + mixed + `"`,
			`{"crv": "P-256", "d": "` + (mixed + mixed)[:43] + `"}`,
			"my API key is " + mixed, "jwt.sign(claims, '" + mixed + "')", `new AzureKeyCredential("` + hex + `")`,
			"SECRET_" + "KEY = " + "'django-insecure-" + "k8#tz(q2&wm^7xr=4p)v!0c-9z@j5n*e1y_b+6u$3h%g8d'",
			"data:\n  DATABASE_URL: " + encode("postgres://app:"+mixed+"@db/app"),
			"  password: " + encode("Summer24!"),
			`"config": "` + encode(`{"token":"`+mixed+`"}`) + `"`,
			"data:application/json;base64," + encode(`{"token":"`+mixed+`"}`),
			"geminiKey: '" + google + "', authDomain: 'a.firebaseapp.com'",
			"apiKey: '" + google + "'",
			webToken(`{"iss":"supabase","role":"service_role"}`),
			"pat" + mixed[:14] + "." + hex + hex,
			"00D" + mixed[:12] + "!" + mixed + mixed,
			"MTE" + mixed[:23] + "." + mixed[:6] + "." + mixed[:38],
		},
		Chosen: {
			`DB_PASSWORD="correct horse battery"`, "db_password=Grüße" + "2024!", `password = "Summer/` + `2024"`,
			"DB_PASSWORD=sunshine", "use DB_PASSWORD=MyPassw0rd! for it", "password: Tr0ub4dor&3",
			`password = "Summer&#` + `2024"`,
			"api_key: 3f2b8c1e-" + "7a4d-4e9b-b6c5-0d8e2f1a7c93",
		},
		Likely:   {"postgres://app:" + "Summer2024@localhost/db"},
		Stated:   {"API_KEY=abc make", `{"password": "two words"}`, "mysql -proot", "x --password abc"},
		Possible: {"If it is no secret: guard scan", "php artisan key:generate; npm run secrets:sync", "API_KEY=$(cat f)"},
		harmless: {
			"apiKey: '" + google + "',\n  authDomain: 'a.firebaseapp.com'",
			`"current_key": "` + google + `"`,
			"VITE_FIREBASE_API_KEY=" + google,
			"SUPABASE_KEY=" + webToken(`{"iss":"supabase","role":"anon"}`),
			"https://" + hex + "@o1.ingest.sentry.io/4",
			"cache-key-" + hex, "commit " + hex, "mysql -p app", "mkdir -p " + mixed, "docker login --password-stdin host",
			"  greeting: " + encode("Hello there, world"),
		},
	} {
		for _, text := range texts {
			got := harmless
			for level := Possible; level <= Generated && found(text, level) != nil; level++ {
				got = level
			}
			if got != want {
				t.Errorf("%q has level %d, want %d", text, got, want)
			}
		}
	}
}

// These are of the kinds that real projects and logs have after a secret's name.
func TestLookAlikesAreLeftAlone(t *testing.T) {
	hex := "9f86d081" + "884c7d659a2feaa0c55ad015"
	for _, text := range []string{
		`["md5", "password", "scram-sha-256"]`,
		`['ssh2_auth_password', 'ssh9_auth_pubkey_file', 'x']`,
		`newSecretKey("PBKDF2WithHmacSHA256", spec)`,
		"type Password = Uint8Array | string;",
		"#define OBJ_userPassword OBJ_X609,35L\n",
		"typedef struct PK9SecretBagStr sec_PK9SecretBag;\n",
		"if *oldPassword == *newPlain2 {",
		"apt passwd 1:4.13+dfsg1-1+deb12u1\n",
		`"generate-password": "^1.7.0-rc1"`,
		`pass show "$password" 2>/dev/null` + "\n",
		"$password->push($c[random_int(0, 9)])",
		"-e PASSWORD=<admin_password> quay.io/keycloak:20.0.2 start",
		"UseResetPassword:true|UseSso:true|Use2fa:true",
		`firstPass = "vpp_rkrga=format=bgra:afbc=1"`,
		"Sec-WebSocket-Key: " + mixed[:22] + "==",
		`"S3Key": "` + hex + `"`,
		"TOOLCHAIN_PIN: " + hex,
		"userPassword: {SSHA}" + mixed[:32],
		`{"d": "M10-20L30-40H50V60Z", "p": "` + hex + hex + hex + `"}`,
		"group_ccmp psk:wlan0:no: :/org/freedesktop\n",
		"| SEC_KEY_MGMT_PSK | SEC_KEY_MGMT_802_1X\n",
		"* @SEC_WPA2_PSK: WPA2/RSN is used",
		`#define TLS_CIPHER_PSK "kPSK+AES128"`,
		"./run ikev2/net2net-psk ikev2/net2net-cert\n",
		`a<=10?"a common password":e.rank<=100?"b"`,
		`('classes:Password', 'urn:oasis:names:SAML:2.0:X509')`,
		`pgpass: "npm:1.0.5"`,
		"why is DB_PASSWORD=undefined here",
		"Secret 3f2b8c1e-" + "7a4d-4e9b-b6c5-0d8e2f1a7c93 created",
		"userPassword: {SHA512}" + mixed,
		`/PuTTY-User-Key-File-2: .*Private-Lines: \d+\n([\s\S]+?)Private-MAC: /`,
		"PWD=/tmp/build.x7Kq2Lm9Zp4R",
		"ssh://" + hex + "@ssh.corp.net",
		mixed[:20] + "Pw=," + hex,
		`getCredential("app", "` + hex + `")`,
		`mysqli_connect("db", "root", "", "shop2024db")`,
		`socket.connect("tcp", "cache01:6379")`,
		`login("admin", "user2024@corp.net")`,
		"postgres://<your_user>:<your_password>@localhost:5432/<your_db>",
		"imap://auth:user:password@server:port", "twilio://AccountSid:AuthToken@FromPhoneNo",
		"POSTGRES_PASSWORD=replace-me-with-a-random-string", "http://upload.@HOST@:@@web_port@@/upload",
		"Secret Club&lt;/a&gt;&lt;/li&gt;\n",
		`CONTACT_LOOKUP_KEY = "` + hex + `"`,
		`"password": "pbkdf2_sha256$10000$` + mixed[:12] + "$" + mixed + `="`,
		`'password' => '5f4dcc3b5aa765d61d8327deb882cf99'`,
		"'%scheme://%user:%pass@%host:%port'", "https://{token}:x-access-token@git.corp.net",
		"'`Post`.`passwd`', '`Post`.`addr_1`', 'x'", `'Password' => 'Parol&#259;',`,
		`"unique_key": "` + hex + `"`, `"signingKey": "xpub6` + mixed + `"`, "fastcgi_pass php:9000;\n",
		`<a href="https://corp.net/x.html#change-user-password">XEP-0133</a>`,
		`e("` + strings.Repeat("a", 130) + `",null,"Password:"),username?_react2.default.createElement("code")`,
		"--- PASS: TestSum/" + hex + " (0.00s)\n",
		"    self._token = self._credential.get_token(*self._scopes)\n", "secret = cfg.kv.Get(&k)\n",
		"VALUES ('devices',10,'snmp_password','varchar(50)','YES')", `'password' => 'required|string|max:500',`,
		`"sshed25519key": "AAAAC3NzaC1lZDI1NTE5` + mixed + `"`, `spreadsheet_key = "` + mixed + `"`,
		"f('-----BEGIN RSA PRIVATE" + " KEY-----');\nfunction testPrivateKeyFailsValidationIfItIsNotValid() {}\n-----",
		`<a name="password" href="x">b</a><b value="shop2024db">`,
	} {
		if got := found(text, Likely); got != nil {
			t.Errorf("in %q, found %q", text, got)
		}
	}
}

// Few passwords that a generator makes pass for words or for code, and what is found is found whole.
func TestRandomPasswords(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{letters, letters + "!@#$%^&*", letters + "!#$%&*()-_=+[]{}<>:?", "0123456789abcdef"} {
		for _, syntax := range []string{"password: §\n", `"password": "§"`, "API_TOKEN=§\n"} {
			missed := 0
			for range 1000 {
				value := make([]byte, 16+random.IntN(24))
				for i := range value {
					value[i] = alphabet[random.IntN(len(alphabet))]
				}
				got := found(strings.Replace(syntax, "§", string(value), 1), Likely)
				if len(got) != 1 || len(got[0]) < len(value)-2 {
					missed++
				}
			}
			// Without quotes, brackets and "&name=" are also how code and query strings look.
			if missed > 20 && !strings.Contains(alphabet, "(") || missed > 50 {
				t.Errorf("in %q, %d of 1000 passwords from %s are missed", syntax, missed, alphabet)
			}
		}
	}
}

func TestLongValueIsFoundWhole(t *testing.T) {
	value := strings.Repeat(mixed, 200)
	if got := found("PRIVATE_KEY="+value+"\n", Likely); len(got) != 1 || got[0] != value {
		t.Errorf("found %d values, and not the whole", len(got))
	}
}

func TestSecretVariableNames(t *testing.T) {
	for name, want := range map[string]bool{
		"PASSWORD_DB": true, "MYSQL_PASSWORD_ROOT": true, "SECRET_STAGE": true, "REACT_APP_API_SECRET": true,
		"DBPASS": true, "PASS_RATE": false, "FIRST_PASS": false,
		"SECRETS_ROOT": false, "REDIS_SESSION_DB": false, "NEXT_PUBLIC_MAP_TOKEN": false, "VITE_ADMIN_URL": false,
	} {
		if Variable(name, "abc") != want {
			t.Errorf("%s: secret is %t", name, !want)
		}
	}
}

// The ID of an allowed finding is a hash of the value's first word, so that part must not change.
func TestTail(t *testing.T) {
	text := `password = "` + mixed[:16] + `&(x"`
	if s := Detect(text, Generated); len(s) != 1 || text[s[0].Start:s[0].End-s[0].Tail] != mixed[:16] || s[0].Tail != 3 {
		t.Errorf("got %+v", s)
	}
	if got := found(`SECRET_KEY="my-key:`+mixed+`"`, Generated); len(got) != 1 || got[0] != mixed {
		t.Errorf("got %q", got)
	}
}

func FuzzDetect(f *testing.F) {
	for _, syntax := range syntaxes {
		f.Add(strings.Replace(syntax, "§", mixed[:20], 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		for level := Possible; level <= Generated; level++ {
			end := 0
			for _, s := range Detect(text, level) {
				if s.Start < end || s.End-s.Tail <= s.Start || s.End > len(text) {
					t.Errorf("%+v", s)
				}
				end = s.End
			}
		}
		if possible, likely := Unfinished(text); possible > likely || likely > len(text) {
			t.Errorf("unfinished from %d and %d", possible, likely)
		}
		HasBareKey(text)
	})
}

// Two stems with one hash would hide each other.
func TestEveryStemIsIndexed(t *testing.T) {
	for _, stem := range stems {
		for _, text := range []string{stem.text, strings.ToUpper(stem.text), strings.ToUpper(stem.text[:1]) + stem.text[1:]} {
			if !prefixes().stemAt(text, 0) {
				t.Errorf("%s is not found", text)
			}
		}
	}
}
