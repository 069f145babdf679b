package envfile

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"guard/internal/cmdline"
	"guard/internal/dotenv"
	"guard/internal/secret"
)

// edit returns the content of the file at path after all of e's items are set or unset, and a line about each.
func edit(path string, e cmdline.Env) (content, out string, err error) {
	content, err = read(path, e.File)
	isNew := e.Verb == "set" && errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return "", "", err
	}
	for _, item := range e.Items {
		key, _, _ := strings.Cut(item, "=")
		before := content
		if e.Verb == "set" {
			content, err = set(content, item)
		} else {
			content, err = dotenv.Unset(content, key)
		}
		switch {
		case err != nil:
			return "", "", err
		case e.Verb == "unset" && content == before:
			out += fmt.Sprintf("%s was not set in %s\n", key, e.File)
		default:
			out += fmt.Sprintf("%s %s in %s\n", e.Verb, key, e.File)
		}
	}
	return content, out, nil
}

// set applies one KEY=VALUE to content.
func set(content, item string) (string, error) {
	key, value, hasValue := strings.Cut(item, "=")
	switch {
	case !hasValue:
		return "", fmt.Errorf("no value for %s\n"+
			"the user can enter it unseen, in another terminal: guard env set %[1]s", key)
	case secret.HasStandIn(value):
		return "", fmt.Errorf("the value for %s is a placeholder of guard's, not the secret that it stands for\n"+
			"nothing was changed", key)
	}
	return dotenv.Set(content, key, value)
}
