package testenv

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync"
)

// OwnPasswd gives the world a password file in which its home is the user's: ssh and sshd ignore HOME.
func (w *World) OwnPasswd() {
	NeedLinux(w.t, "a mount namespace")
	NeedPrograms(w.t, "bwrap")
	ids := strings.Fields(w.Sh("id -u; id -g"))
	const format = "dev:x:%s:%s::%s:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n"
	w.Write("../../passwd", fmt.Sprintf(format, ids[0], ids[1], w.Home))
	bwrap := []string{"bwrap", "--dev-bind", "/", "/", "--ro-bind", w.Dir + "/passwd", "/etc/passwd"}
	w.Prefix = append(bwrap, w.Prefix...)
}

// SSHServer serves the world's own files to its key, as the host "box". It returns a line of the private key.
func (w *World) SSHServer() (keyLine string) {
	NeedPrograms(w.t, "ssh", "sshd", "ssh-keygen")
	w.OwnPasswd()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.check(err)
	const client = "Host box\n HostName 127.0.0.1\n Port %d\n StrictHostKeyChecking accept-new\n LogLevel error\n"
	w.Write("~/.ssh/config", fmt.Sprintf(client, listener.Addr().(*net.TCPAddr).Port))
	const server = "HostKey %s/server/host\nAuthorizedKeysFile %[1]s/server/allowed\nStrictModes no\n" +
		"PasswordAuthentication no\nKbdInteractiveAuthentication no\nSubsystem sftp internal-sftp\n"
	w.Write("../../server/config", fmt.Sprintf(server, w.Dir))
	w.Sh(`ssh-keygen -qN '' -t ed25519 -f ~/.ssh/id_ed25519
		cd ~/../server; ssh-keygen -qN '' -t ed25519 -f host; cp ~/.ssh/id_ed25519.pub allowed`)

	var sessions sync.WaitGroup
	w.t.Cleanup(func() { listener.Close(); sessions.Wait() })
	sshd := w.Command(LookPath("sshd"), "-i", "-f", w.Dir+"/server/config")
	sessions.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			socket, _ := conn.(*net.TCPConn).File()
			cmd := &exec.Cmd{
				Path: sshd.Path, Args: sshd.Args, Env: sshd.Env, SysProcAttr: sshd.SysProcAttr,
				Stdin: socket, Stdout: socket,
			}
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
