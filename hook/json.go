package hook

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Marshal writes JSON with <, > and & as they are, since commands are full of them.
func Marshal[T any](v T) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return out.Bytes(), err
}

// Quote returns a string as JSON.
func Quote(s string) json.RawMessage {
	quoted, _ := Marshal(s) // A string always encodes.
	return bytes.TrimSpace(quoted)
}

// Fields is a tool's whole input. An answer that rewrites a call replaces all of that, so no field may be lost.
type Fields map[string]json.RawMessage

// ParseFields reads a tool's input, which has to be an object.
func ParseFields(input json.RawMessage) (Fields, error) {
	var f Fields
	if err := json.Unmarshal(input, &f); err != nil {
		return nil, err
	}
	if f == nil {
		return nil, errors.New("it has no input")
	}
	return f, nil
}

// Set gives a field a string as its value.
func (f Fields) Set(name, value string) { f[name] = Quote(value) }

// Text returns a field's value, or "" if that is not a string. Unlike a struct's field, it goes by the exact name,
// as the agents do.
func (f Fields) Text(name string) (text string) {
	_ = json.Unmarshal(f[name], &text) // Any other value leaves it empty.
	return text
}

// Required is [Fields.Text] for a field without which guard cannot check the call.
func (f Fields) Required(name string) (string, error) {
	if text := f.Text(name); text != "" {
		return text, nil
	}
	return "", InputError(errors.New("the call has no " + name))
}

// Texts returns the value of a field that holds a string or a list of them, or nothing if it is missing.
func (f Fields) Texts(name string) (texts []string, err error) {
	if f[name] == nil || string(f[name]) == `""` {
		return nil, nil
	}
	if text := f.Text(name); text != "" {
		return []string{text}, nil
	}
	if err := json.Unmarshal(f[name], &texts); err != nil {
		return nil, InputError(err)
	}
	return texts, nil
}
