package policy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"guard/internal/dotenv"
	"guard/internal/fsys"
	"guard/internal/secret"
)

// HoldsSecret reports whether a file of this class, which [fsys.Read] gave as content, may hold a secret.
// The class says how sure the detector has to be.
func (c Class) HoldsSecret(content string) bool {
	tooLarge := len(content) > fsys.MaxFile
	content = secret.Narrow(content)
	switch c {
	case Ordinary:
		return false
	case Listed:
		return true
	case Dotenv, Envrc:
		return tooLarge || dotenv.HasSecret(content)
	case EnvCopy:
		return !isProgram(content) && !notText(content) && holdsSecretSetting(content)
	case PEM:
		return strings.Contains(content, "PRIVATE KEY") || secret.HasToken(content)
	case Settings:
		return len(secret.Find(content)) > 0 || notText(content)
	case Data, Ambiguous, Related:
		return c.dataHoldsSecret(content)
	case ScratchKey:
		return !isRailsKey(content) && Data.dataHoldsSecret(content)
	}
	// A login or a keystore is secret unless it is as good as empty.
	return strings.Trim(content, "\ufeff{}[] \t\r\n") != "" && !isTranslation(content)
}

// isRailsKey reports whether content is a key as Rails makes it. Every program of the project reads it as it starts,
// and it signs nothing but the cookies of a server on this machine.
func isRailsKey(content string) bool {
	return len(content) == 128 && strings.Trim(content, "0123456789abcdef") == ""
}

// holdsSecretSetting reports whether content is written like a .env, and the detector finds one of its values.
func holdsSecretSetting(content string) bool {
	return slices.ContainsFunc(dotenv.Parse(content), func(e dotenv.Entry) bool {
		isVariable := e.Key != "" && e.Key == strings.ToUpper(e.Key)
		return isVariable && e.Secret() && len(secret.Detect(e.Key+"="+e.Value, secret.Stated)) > 0
	})
}

// dataHoldsSecret judges the content of a file of the class Data, Ambiguous or Related.
func (c Class) dataHoldsSecret(content string) bool {
	if isProgram(content) {
		return false
	}
	if notText(content) {
		return true
	}
	content = strings.TrimSpace(strings.TrimPrefix(content, "\ufeff"))
	if strings.HasPrefix(content, "-----BEGIN") || strings.HasPrefix(content, "ssh-") {
		return PEM.HoldsSecret(content)
	}
	isPaddedKey := strings.HasSuffix(content, "=") && secret.HasBareKey(content) // as base64 ends
	isOneWord := isPaddedKey || !strings.ContainsAny(content, " \n{[<:=,")
	switch {
	case isOneWord && !secret.Placeholder(content), len(secret.Detect(content, secret.Likely)) > 0:
		return true
	case c == Related, isProse(content), isWorkflow(content), listsPublicKeys(content):
		return false
	case c == Ambiguous:
		return secret.HasBareKey(content)
	}
	isValue := func(s secret.Span) bool {
		value := content[s.Start:s.End]
		return !secret.IsLabel(value) && !secret.IsReference(value) && !isTemplateCode(content, s.Start)
	}
	return slices.ContainsFunc(secret.Find(content), isValue) || secret.HasBareKey(content)
}

// isTemplateCode reports whether the word at an offset is code between {{ and }}, and no string.
// In a Helm chart, "{{ .Values.password | b64enc }}" would otherwise pass for a row of a table of passwords.
func isTemplateCode(content string, offset int) bool {
	const longestAction = 400
	before := content[max(0, offset-longestAction):offset]
	isQuoted := strings.HasSuffix(before, `"`) || strings.HasSuffix(before, "'")
	return !isQuoted && strings.LastIndex(before, "{{") > max(strings.LastIndex(before, "}}"), strings.LastIndex(before, "\n"))
}

// isProse reports whether content is a page of a manual, such as git-credential.txt, whose passwords are examples.
// Half of it has to be lines of running text. A comment is no such line, since settings files have many.
func isProse(content string) bool {
	const leastLines, leastWords = 10, 8
	lines, size := 0, 0
	for line := range strings.Lines(content) {
		first, _ := utf8.DecodeRuneInString(strings.TrimSpace(line))
		if unicode.IsLetter(first) && len(strings.Fields(line)) >= leastWords && !strings.Contains(line, "=") {
			lines, size = lines+1, size+len(line)
		}
	}
	return lines >= leastLines && 2*size >= len(content)
}

// isWorkflow reports whether content is a workflow of a CI service, which is named for what it does to secrets.
func isWorkflow(content string) bool { return strings.Contains(content, "\njobs:") }

// listsPublicKeys reports whether content is a project's KEYS file or a set of JSON web keys,
// given that the detector has found no private key in it. One of the type "oct" is a shared secret.
func listsPublicKeys(content string) bool {
	isWebKeys := strings.Contains(content, `"kty"`) && !strings.Contains(content, `"oct"`)
	return isWebKeys || strings.Contains(content, "-----BEGIN PGP PUBLIC KEY")
}

// isTranslation reports whether content is JSON that has labels, and nothing but labels, under the names of secrets.
func isTranslation(content string) bool {
	if !strings.HasPrefix(strings.TrimPrefix(content, "\ufeff"), "{") || secret.HasBareKey(content) {
		return false
	}
	spans := secret.Find(content)
	isSentence := func(s secret.Span) bool { return strings.Count(content[s.Start:s.End], " ") >= 2 }
	return slices.ContainsFunc(spans, isSentence) && !Data.dataHoldsSecret(content)
}

// isProgram reports whether content is a program or an archive. Their names can suggest a secret,
// as those of a command called "token" and of a Keynote deck, which ends in .key, do.
func isProgram(content string) bool {
	magics := [...]string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "PK\x03\x04"}
	return slices.ContainsFunc(magics[:], func(magic string) bool { return strings.HasPrefix(content, magic) })
}

// notText reports whether content looks like the raw bytes of a key. Invalid UTF-8 is not enough for that:
// Java's translations are in Latin-1, but few of their bytes are outside ASCII.
func notText(content string) bool {
	if strings.Contains(content, "\x00") {
		return true
	}
	if len(content) > fsys.MaxFile || utf8.ValidString(content) {
		return false
	}
	odd := 0
	for _, b := range []byte(content) {
		if b < '\t' || b > '~' {
			odd++
		}
	}
	return odd*5 > len(content)
}
