package wrapper_test

import (
	"testing"

	"guard/internal/testenv"
)

// brokered runs a test under the broker alone.
func brokered(t *testing.T, test func(*world)) { on(t, backedBy("broker"), test) }

// likeTheKernel checks that a script prints the same without guard and under it.
func (w *world) likeTheKernel(script, pattern string) {
	w.t.Helper()
	w.expect(w.Run("bash", "-c", "mkdir plain; cd plain\n"+script), 0, pattern)
	w.expect(w.Confined("mkdir confined; cd confined\n"+script), 0, pattern)
}

func TestWriteThenRun(t *testing.T) {
	testenv.Slow(t)
	brokered(t, func(w *world) {
		w.likeTheKernel(`for i in $(seq 300); do : > s$i; done; chmod +x s*
for i in $(seq 300); do echo '#!/bin/true' > s$i; ./s$i; done; echo ran`, "^ran\n$")
	})
}

// attempts is Python that prints how each of its arguments came out.
const attempts = `import errno, os, socket, sys
def bind(address, family=socket.AF_UNIX):
    s = socket.socket(family)
    s.bind(address)
    return s.getsockname()
for case in sys.argv[1:]:
    try:
        print(eval(case))
    except OSError as e:
        print(errno.errorcode[e.errno])
`

func TestNoSocketInProtectedDirectory(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/try.py", attempts)
		w.Sh("mkdir -p ~/.config/guard; ln -s ~/.config/guard link")
		const script = `python3 ~/try.py "bind('$HOME/.config/guard/config.toml')" \
			'bind("../.aws/config")' 'bind("link/other")'`
		w.expect(w.Confined(script), 0, "^((EROFS|EACCES)\n){3}$")
		w.likeTheKernel(`python3 ~/try.py 'bind("s")' 'bind("s")' 'bind("no/s")' 'bind("")[0]' \
			'bind(("127.0.0.1", 0), socket.AF_INET)[0]'`,
			"^s\nEADDRINUSE\nENOENT\n0\n127.0.0.1\n$")
		w.expect(w.Run("bash", "-c", script), 0, "config.toml\n../.aws/config\nlink/other\n$")
	})
}

func TestNoAttributesOnProtectedFiles(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	exactly(t, func(w *world) {
		w.PlantUsual()
		w.Write("~/try.py", attempts)
		w.Write("~/.config/guard/config.toml", "# mine\n")
		setOld := w.Sh(`python3 ~/try.py 'os.setxattr(".env", "user.old", b"1")'`)
		testenv.Need(w.t, setOld == "None\n", "extended attributes")
		const script = `python3 ~/try.py 'os.setxattr(".env", "user.a", b"1")' 'os.removexattr(".env", "user.old")' \
			'os.setxattr("../.ssh/id_ed25519", "user.a", b"1", follow_symlinks=False)' \
			'os.setxattr(os.open("../.config/guard/config.toml", 0), "user.a", b"1")'`
		w.expect(w.Confined(script), 0, "^((EROFS|EACCES)\n){4}$")
		w.expect(w.Run("bash", "-c", script), 0, "^(None\n){4}$")
		w.likeTheKernel(`touch f; ln -s f l; python3 ~/try.py \
'os.setxattr("l", "user.a", b"1"), os.getxattr("f", "user.a")' \
'os.setxattr("f", "user.a", b"2", os.XATTR_CREATE)' 'os.setxattr("l", "user.a", b"", follow_symlinks=False)' \
'os.setxattr(os.open("f", 0), "user.b", b""), os.removexattr("f", "user.a"), os.listxattr("f").count("user.b")' \
'os.removexattr(os.open("f", 0), "user.a")' 'os.setxattr(99, "user.a", b"")' \
'os.setxattr("f", "user.a", bytes(70000))'`,
			`^\(None, b'1'\)\nEEXIST\nEPERM\n\(None, None, 1\)\nENODATA\nEBADF\nE2BIG\n$`)
	})
}

func TestAbandonedFIFO(t *testing.T) {
	brokered(t, func(w *world) {
		// The first reader goes on waiting, and the last to give up is not taken for a reader.
		w.likeTheKernel(`mkfifo ff; cat ff & timeout .3 cat ff; timeout .3 cat ff; timeout 20 sh -c 'echo hi > ff'; wait
timeout .3 cat ff; dd of=ff oflag=nonblock status=none < /dev/null; true`, "^hi\n.*No such device or address\n$")
	})
}

func TestSignalReachesThreadAtFIFO(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	brokered(t, func(w *world) {
		// The second thread waits too, and must not notice the signal.
		w.Write("~/alarm.py", `import os, signal, threading
def ring(*_):
    raise TimeoutError
other = threading.Thread(target=lambda: print(open("b").read()), daemon=True)
other.start()
signal.signal(signal.SIGALRM, ring)
try:
    signal.setitimer(signal.ITIMER_REAL, .3)
    open("a")
except TimeoutError:
    print("rang")
with open("b", "w") as b:
    b.write("through")
other.join()
`)
		w.likeTheKernel("mkfifo a b; timeout 30 python3 ~/alarm.py", "^rang\nthrough\n$")
	})
}

func TestGuardInsideBrokerSaysWhy(t *testing.T) {
	brokered(t, func(w *world) {
		w.expect(w.Confined("env -u GUARD_SUPERVISOR guard exec -- true"), 125,
			"already inside a sandbox that has a seccomp listener")
	})
}

func TestLeaseHoldsUpOneOpen(t *testing.T) {
	testenv.NeedPrograms(t, "python3")
	brokered(t, func(w *world) {
		// If the holder's own open had to wait, the kernel would end the lease first, and the other would get "old".
		w.Write("~/lease.py", `import fcntl, os, signal, subprocess
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
for script in "cat f", "cat <> f":
    fd = os.open("f", os.O_RDWR | os.O_CREAT)
    os.write(fd, b"old\n")
    fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    other = subprocess.Popen(script, shell=True)
    signal.sigwait([signal.SIGIO])
    subprocess.run(["cat", "/dev/null"])
    os.pwrite(fd, b"new\n", 0)
    os.close(fd)
    other.wait()
`)
		w.likeTheKernel("python3 ~/lease.py", "^new\nnew\n$")
	})
}

func TestOwnDescriptorByAnyName(t *testing.T) {
	brokered(t, func(w *world) {
		w.likeTheKernel(`echo hi > f; exec 140<f 141<.; ln -s /dev/fd/140 link; ln -s /dev/fd fds
cat link /dev//fd/140; echo made > fds/141/new; cat new; cat fds/142; true`,
			"^hi\nhi\nmade\n.*No such file or directory\n$")
	})
}

func TestOrphanStaysInItsSandbox(t *testing.T) {
	brokered(t, func(w *world) {
		const look = `read pid < up; head -c0 /proc/$pid/maps && echo seen; kill $pid`
		w.Write("~/orphan.sh", "echo $$ > up; exec sleep 60")
		w.likeTheKernel("mkfifo up; (sh ~/orphan.sh &> /dev/null &); "+look, "^seen\n$")
		// The same supervisor adopts the orphans of a further sandbox.
		w.PlantUsual()
		const orphan = "mkfifo up; guard exec --masked -- bash -c 'sh ~/orphan.sh &> /dev/null &' &> /dev/null; "
		w.expect(w.Confined(orphan+look), 0, "^head: .*Permission denied\n$")
	})
}

// One worker can serve a call while another has yet to close the file of the last.
func TestClosedMeansClosed(t *testing.T) {
	testenv.Slow(t)
	testenv.NeedPrograms(t, "python3")
	brokered(t, func(w *world) {
		w.Write("~/closed.py", `import fcntl, os, time
def works(call, *args):
    try:
        return call(*args), True
    except OSError:
        return None, False
open("lock", "w").close()
os.mkfifo("ff")
busy = readers = back = 0
for _ in range(2000):
    fd = os.open("lock", os.O_RDONLY)
    busy += not works(fcntl.flock, fd, fcntl.LOCK_EX | fcntl.LOCK_NB)[1]
    os.close(fd)
    os.close(os.open("ff", os.O_RDONLY | os.O_NONBLOCK))
    readers += works(os.open, "ff", os.O_WRONLY | os.O_NONBLOCK)[1]
for i in range(300):
    child = os.fork()
    while not child:
        os.close(os.open("out", os.O_WRONLY | os.O_CREAT))
        os.unlink("out")
    time.sleep(.001 + i * 1e-6)
    os.kill(child, 9)
    os.wait()
    works(os.unlink, "out")
    time.sleep(.0005)
    back += works(os.unlink, "out")[1]
print(busy, readers, back)
`)
		w.likeTheKernel("python3 ~/closed.py", "^0 0 0\n$")
	})
}
