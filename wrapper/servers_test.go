//go:build linux

package wrapper_test

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"

	"guard/internal/testenv"
)

// ownPasswd gives the world a password file in which its home is the user's: ssh and sshd ignore HOME.
func (w *world) ownPasswd() {
	testenv.NeedPrograms(w.t, "bwrap")
	ids := strings.Fields(w.Sh("id -u; id -g"))
	w.Write("../../passwd", fmt.Sprintf("dev:x:%s:%s::%s:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n", ids[0], ids[1], w.Home))
	w.Prefix = append([]string{"bwrap", "--dev-bind", "/", "/", "--ro-bind", w.Dir + "/passwd", "/etc/passwd"}, w.Prefix...)
}

// sshServer serves the world's own files to its key, as the host "box". It returns a line of the private key.
func (w *world) sshServer() (keyLine string) {
	testenv.NeedPrograms(w.t, "ssh", "sshd", "ssh-keygen")
	w.ownPasswd()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	w.Write("~/.ssh/config", fmt.Sprintf("Host box\n HostName 127.0.0.1\n Port %d\n StrictHostKeyChecking accept-new\n LogLevel error\n",
		listener.Addr().(*net.TCPAddr).Port))
	w.Write("../../server/config", fmt.Sprintf("HostKey %s/server/host\nAuthorizedKeysFile %[1]s/server/allowed\nStrictModes no\n"+
		"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSubsystem sftp internal-sftp\n", w.Dir))
	w.Sh(`ssh-keygen -qN '' -t ed25519 -f ~/.ssh/id_ed25519; cd ~/../server; ssh-keygen -qN '' -t ed25519 -f host; cp ~/.ssh/id_ed25519.pub allowed`)
	var sessions sync.WaitGroup
	w.t.Cleanup(func() { listener.Close(); sessions.Wait() })
	template := w.Command(testenv.LookPath("sshd"), "-i", "-f", w.Dir+"/server/config")
	sessions.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			socket, _ := conn.(*net.TCPConn).File()
			cmd := &exec.Cmd{Path: template.Path, Args: template.Args, Env: template.Env, SysProcAttr: template.SysProcAttr, Stdin: socket, Stdout: socket}
			if cmd.Start() == nil {
				sessions.Go(func() { _ = cmd.Wait() })
			}
			_, _ = socket.Close(), conn.Close()
		}
	})
	keyLine = strings.Split(w.Read("~/.ssh/id_ed25519"), "\n")[4]
	w.Watch(keyLine)
	return keyLine
}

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

func saying(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
}

// gitServer serves an empty repository over https, as /repo.git, to whoever has the password.
func (w *world) gitServer(password string) (server *api, head func() string) {
	dir := w.t.TempDir()
	env := []string{"HOME=" + dir, "PATH=" + testenv.Path, "GIT_CONFIG_NOSYSTEM=1", "GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=dev"}
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, env
		out, _ := cmd.Output()
		return string(out)
	}
	git("init", "-q", "--bare", "-b", "main", "repo.git")
	backend := &cgi.Handler{Path: testenv.LookPath("git"), Args: []string{"http-backend"}, Dir: dir, Env: env, Stderr: os.Stderr}
	accepts := func(r *http.Request) bool { _, given, _ := r.BasicAuth(); return given == password }
	return w.api(true, accepts, backend), func() string { return git("-C", "repo.git", "log", "-1", "--format=%s") }
}
