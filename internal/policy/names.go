package policy

import (
	"path"
	"slices"
	"strings"

	"guard/internal/secret"
	"guard/internal/words"
)

// A Class is what a file's name says about its content.
type Class uint8

const (
	Ordinary   Class = iota // nothing suggests a secret
	Dotenv                  // .env, prod.env, .dev.vars
	Envrc                   // direnv's file
	Login                   // credentials.json, id_rsa, .netrc: well known to hold a secret
	Settings                // .npmrc: settings, at times with a token among them
	PEM                     // a private key, or only a certificate
	Keystore                // a binary container of private keys
	Data                    // a data file named for secrets or credentials
	Related                 // a data file about such things: secret-scan.yml
	Listed                  // a name from guard's settings
	Ambiguous               // a data file named for tokens, keys or a password; so are design tokens and translations
	EnvCopy                 // env.bak, env.txt: perhaps a .env without its dot
	ScratchKey              // the name under which Rails keeps a key that it has made up for development and tests
)

// wellKnown reports whether the static check goes by the name alone.
func (c Class) wellKnown() bool { return c == Dotenv || c == Login || c == Listed }

// IsDotenv reports whether files of this class are written like a .env.
func (c Class) IsDotenv() bool { return c == Dotenv || c == Envrc || c == EnvCopy }

// what returns what messages call a file of this class.
func (c Class) what() string {
	switch c {
	case Dotenv, Envrc, EnvCopy:
		return "a file of secret settings"
	case PEM, Keystore:
		return "a private key"
	case Listed:
		return "protected by guard's settings"
	}
	return "a credential file"
}

// Classify says what a file's name, in any letter case, suggests about its content.
func (p *Policy) Classify(name string) Class {
	lower := strings.ToLower(name)
	for _, pattern := range p.extra.Names {
		if ok, _ := path.Match(strings.ToLower(pattern), lower); ok {
			return Listed
		}
	}
	class := builtinClass(name, originalName(lower))
	if class == Ordinary && strings.Contains(lower, "env") {
		class = envCopyClass(lower)
	}
	if class != Ordinary && slices.ContainsFunc(secret.Words(name), templateWord) {
		return Ordinary
	}
	return class
}

// originalName returns a name in lower case without what editors and file managers add to that of a copy.
func originalName(name string) string {
	name = strings.TrimPrefix(strings.Trim(name, "#"), "copy of ")
	if original, _, isCopy := strings.Cut(name, " copy"); isCopy && !strings.Contains(name[len(original):], ".") {
		name = original
	}
	for _, suffix := range [...]string{"~", ".bak", ".backup", ".old", ".orig", ".save"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

// envCopyClass classifies a name in lower case that people give to a copy of a .env.
func envCopyClass(name string) Class {
	const suffixes words.List = "bak bk backup old orig save saved copy new tmp temp txt vars swp swo " +
		"local dev development prod production staging stage test"
	if rest, ok := strings.CutPrefix(name, ".env"); ok && strings.IndexAny(rest, " (0123456789") == 0 {
		if !sourceOrProse(path.Ext(name)) {
			return Dotenv
		}
	}
	before, after, _ := strings.Cut(name, "env")
	startsWord := before == "" || before == "dot" || strings.IndexByte("._- ", before[len(before)-1]) >= 0
	if !startsWord || slices.ContainsFunc(secret.Words(after), func(word string) bool { return !suffixes.Has(word) }) {
		return Ordinary
	}
	return EnvCopy
}

// builtinClass classifies a name by the built-in rules. lower is the name in lower case, without a backup suffix.
func builtinClass(name, lower string) Class {
	ext := path.Ext(lower)
	if ext == lower {
		ext = "" // The dot of a hidden file starts no extension.
	}
	if sourceOrProse(ext) {
		return Ordinary
	}
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(lower, p) })
	}
	switch {
	case lower == ".env", lower == ".flaskenv", ext == ".env", starts(".env.", ".env_", ".env-", ".dev.vars"):
		return Dotenv
	case starts(".envrc"):
		return Envrc
	case starts(".clasprc"):
		return Login
	case ext == ".json" && starts("service-account", "service_account", "serviceaccount", "client_secret"):
		return Login
	case ext == "" && starts("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"):
		return Login
	}
	switch lower {
	case "credentials.json", ".netrc", ".git-credentials", ".pgpass", ".pypirc", ".vault-token":
		return Login
	case ".npmrc", ".yarnrc.yml", "kubeconfig":
		return Settings
	case "development_secret.txt", "local_secret.txt":
		return ScratchKey
	case "debug.keystore", "cacerts.jks", "truststore.jks", "truststore.p12":
		return Ordinary // Android's debug key is public, and the others hold only certificates.
	}
	switch ext {
	case ".pem", ".p8", ".ppk":
		return PEM
	case ".p12", ".pfx", ".jks", ".keystore":
		return Keystore
	case ".key", ".secret", ".secrets", ".token", ".credentials":
		return Data
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties",
		".txt", ".xml", ".csv", ".plist":
		return dataClass(name, strings.TrimSuffix(lower, ext))
	}
	return Ordinary
}

// dataClass classifies a data file by the words of its name. stem is the name in lower case, without its extension.
// The file is Data if its name ends in a secret's word, as api_keys does, and Related if it goes on, as key_map does.
// A word that has other meanings, with nothing to say whose secret it is, makes the file Ambiguous.
func dataClass(name, stem string) Class {
	const (
		notSecret  words.List = "public authorized schema external sealed"
		qualifiers words.List = "dev development prod production staging test local old new file"
		ambiguous  words.List = "token tokens key keys password"
		owners     words.List = "api access auth oauth refresh secret private db database admin root"
	)
	if !secret.MayHaveFileWord(stem) {
		return Ordinary
	}
	parts := secret.Words(name[:min(len(name), len(stem))])
	if notSecret.HasAny(parts) {
		return Ordinary
	}
	class := Ordinary
	for _, part := range parts {
		if secret.FileWord(part) {
			class = Data
			if ambiguous.Has(part) && !owners.HasAny(parts) {
				class = Ambiguous
			}
		} else if class != Ordinary && !qualifiers.Has(strings.TrimSuffix(part, "s")) {
			class = Related
		}
	}
	return class
}

// templateWord reports whether a word marks a file as a template, as in .env.example.
func templateWord(word string) bool {
	switch word {
	case "example", "sample", "template", "dist", "tmpl", "tpl":
		return true
	}
	return false
}

// sourceOrProse reports whether files with this extension are never secret files.
// Shell scripts are left out on purpose: .env.sh is a .env.
func sourceOrProse(ext string) bool {
	switch ext {
	case ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte",
		".go", ".py", ".pyi", ".rb", ".rs", ".java", ".kt", ".swift", ".c", ".h", ".cc", ".cpp", ".cs",
		".php", ".ex", ".exs", ".lua", ".dart",
		".md", ".mdx", ".rst", ".adoc", ".html", ".pub":
		return true
	}
	return false
}
