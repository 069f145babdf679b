package envfile

import (
	"strings"

	"guard/internal/dotenv"
	"guard/internal/secret"
	"guard/internal/term"
)

// JSON writes a .env as one object, in which a secret value is null.
func JSON(content string) string {
	values := map[string]*string{}
	for _, e := range dotenv.Parse(content) {
		switch {
		case e.Key == "":
		case e.Secret():
			values[e.Key] = nil
		default:
			values[e.Key] = &e.Value
		}
	}
	var b strings.Builder
	_ = term.JSON(&b, values, "") // Strings always encode.
	return b.String()
}

// masked returns a .env as it is printed: with its secrets masked, and with plain line endings.
func masked(content string) string {
	text := dotenv.Mask(content, func(dotenv.Entry) string { return secret.Hidden })
	text = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return term.SafeLines(text)
}
