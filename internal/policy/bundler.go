package policy

import "strings"

// BundlerLogins returns the passwords and tokens in Bundler's settings. No word marks them as secret:
// the key is a host's name with __ for each dot, and the value is USER:PASSWORD or a token.
func BundlerLogins(content string) (secrets []string) {
	for line := range strings.Lines(content) {
		key, value, _ := strings.Cut(line, ": ")
		host, isSetting := strings.CutPrefix(key, "BUNDLE_")
		first, _, hasDot := strings.Cut(host, "__")
		switch first {
		case "BUILD", "GEM", "LOCAL", "MIRROR": // Bundler's own settings have dots too.
			continue
		}
		if isSetting && hasDot {
			user, password, _ := strings.Cut(strings.Trim(value, " \r\n\"'"), ":")
			if password == "" || password == "x-oauth-basic" {
				password = user
			}
			secrets = append(secrets, password)
		}
	}
	return secrets
}
