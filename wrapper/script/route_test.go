package script

import "testing"

func TestRoute(t *testing.T) {
	for _, tt := range []struct{ command, source, want string }{
		{command: "cd a && npm start", source: "npm start", want: "cd a && __guard0 npm start"},
		{command: "A=1 ./run > log", source: "A=1 ./run > log", want: "A=1 /g exec -- ./run > log"},
		{command: "exec npm start", source: "exec npm start", want: "exec /g exec -- npm start"},
		{command: "npm() { :; }; npm start", source: "npm start", want: "npm() { :; }; npm start"},
		{command: "npm test", source: "npm start", want: "npm test"},
	} {
		if got, _ := route(tt.command, []string{tt.source}, "/g"); got != tt.want {
			t.Errorf("%q becomes %q, want %q", tt.command, got, tt.want)
		}
	}
}
