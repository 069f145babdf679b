package hook

import (
	"bytes"
	"fmt"

	"github.com/tailscale/hujson"
)

// redact replaces the secrets in a tool's result. The result keeps its shape, or the client would ignore it.
func (c *check) redact() (*answer, error) {
	if len(c.event.ToolResponse) == 0 {
		return nil, nil
	}
	result, err := hujson.Parse(c.event.ToolResponse)
	if err != nil {
		return nil, fmt.Errorf("cannot read the %s result: %w", c.event.Tool, err)
	}
	redactor := c.known()
	changed := false
	for v := range result.All() {
		literal, ok := v.Value.(hujson.Literal)
		if !ok || literal.Kind() != '"' {
			continue
		}
		text := string(literal[1 : len(literal)-1])
		if bytes.IndexByte(literal, '\\') >= 0 {
			text = literal.String()
		}
		if clean := redactor.Text(text); clean != text {
			v.Value, changed = hujson.String(clean), true
		}
	}
	if !changed {
		return nil, nil
	}
	return &answer{Specific: specific{Event: c.event.Name, UpdatedOutput: result.Pack()}}, nil
}
