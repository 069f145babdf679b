package wrapper_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"

	"guard/internal/testenv"
)

// An api is a server that wants a credential in the Authorization header.
type api struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func (w *world) api(tls bool, accepts func(*http.Request) bool, handler http.Handler) *api {
	a := new(api)
	a.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		a.seen = append(a.seen, r.Header.Get("Authorization"))
		a.mu.Unlock()
		if accepts(r) {
			handler.ServeHTTP(rw, r)
		} else {
			rw.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			http.Error(rw, "who are you?", http.StatusUnauthorized)
		}
	}))
	w.t.Cleanup(a.Close)
	if !tls {
		a.Start()
		return a
	}
	a.StartTLS()
	w.Write("~/ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.Certificate().Raw})))
	return a
}

// last returns the Authorization header of the last request.
func (a *api) last() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([]string{""}, a.seen...)[len(a.seen)]
}

func bearing(token string) func(*http.Request) bool {
	return func(r *http.Request) bool { return strings.Contains(r.Header.Get("Authorization"), token) }
}

func givingPassword(password string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		_, given, _ := r.BasicAuth()
		return given == password
	}
}

func saying(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
}

// gitServer serves an empty repository over https, as /repo.git, to whoever has the password.
func (w *world) gitServer(password string) (server *api, head func() string) {
	dir := w.t.TempDir()
	env := []string{
		"HOME=" + dir, "PATH=" + testenv.Path, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=dev",
	}
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, env
		out, _ := cmd.Output()
		return string(out)
	}
	git("init", "-q", "--bare", "-b", "main", "repo.git")
	backend := &cgi.Handler{
		Path: testenv.LookPath("git"), Args: []string{"http-backend"}, Dir: dir, Env: env, Stderr: os.Stderr,
	}
	head = func() string { return git("-C", "repo.git", "log", "-1", "--format=%s") }
	return w.api(true, givingPassword(password), backend), head
}
