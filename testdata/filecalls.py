"""Makes file calls in a new directory, and prints how each came out. The kernel is the oracle."""
import ctypes, errno, fcntl, os, pty, signal, stat, subprocess, sys, threading
from os import O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY

os.mkdir(sys.argv[1])
os.chdir(sys.argv[1])
libc = ctypes.CDLL(None, use_errno=True)


def c(name, *args):
    result = getattr(libc, name)(*args)
    if result < 0:
        raise OSError(ctypes.get_errno(), name)
    return result


def opened(path, flags, mode=0o666, **where):
    fd = os.open(path, flags, mode, **where)
    info, kept = os.fstat(fd), fcntl.fcntl(fd, fcntl.F_GETFL) & (os.O_ACCMODE | O_APPEND | O_NONBLOCK)
    os.close(fd)
    return fd, stat.filemode(info.st_mode), info.st_size if stat.S_ISREG(info.st_mode) else 0, kept


def sh(script, **how):
    return subprocess.run(script, shell=True, capture_output=True, text=True, **how).stdout


def through_fifo():
    threading.Thread(target=lambda: open("fifo", "w").write("through")).start()
    return open("fifo").read()


def interrupted_fifo():
    def ring(*_):
        raise OSError(errno.EINTR, "alarm")

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    open("fifo")


def published():
    fd = os.open(".", os.O_TMPFILE | O_WRONLY, 0o666)
    c("linkat", -100, b"/proc/self/fd/%d" % fd, -100, b"published", 0x400)
    return stat.filemode(os.stat("published").st_mode)


def own_terminal():
    pid, master = pty.fork()
    if pid == 0:
        os.write(os.open("/dev/tty", O_WRONLY), b"mine")
        os._exit(0)
    return os.read(master, 4)


def under_signals():
    if "old" in sys.argv:  # Before Linux 5.19, a signal can make the kernel lose an answer that it has accepted.
        return None
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
    try:
        for i in range(1000):
            os.close(c("open", b"once", O_CREAT | O_EXCL | O_WRONLY, 0o600))
            c("rename", b"once", b"twice")
            c("unlink", b"twice")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def as_another_user():
    if os.getuid() != 0:
        return None
    os.mkdir("shared")
    os.chmod("shared", 0o777)
    os.close(os.open("shared/private", O_CREAT, 0o600))
    sh("touch made; cat private || touch refused", cwd="shared", user=2, group=2, extra_groups=[])
    return [(name, os.stat("shared/" + name).st_uid) for name in sorted(os.listdir("shared"))]


os.umask(0o027)
os.mkdir("d")
d = os.open("d", O_RDONLY)
for case in r"""
opened("f", O_RDONLY)
opened("f", O_CREAT | O_WRONLY)
opened("f", O_CREAT | O_EXCL | O_WRONLY)
open("f", "w").write("abc")
opened("f", O_APPEND | O_RDWR)
opened("f", O_RDONLY | O_EXCL)
opened("f", O_CREAT | O_WRONLY, 0o600)
opened("locked", O_CREAT | O_WRONLY, 0o400)
opened("locked", O_WRONLY)
opened("f/", O_RDONLY)
opened("f/x", O_CREAT)
opened("new/", O_CREAT)
opened("no/x", O_CREAT)
opened("", O_RDONLY)
opened("", O_CREAT)
opened("d", O_RDONLY)
opened("d", O_WRONLY)
opened("d", O_CREAT)
opened("/", O_RDONLY)
opened("x" * 300, O_CREAT)
opened("x/" * 3000, O_RDONLY)
opened("in", O_CREAT, dir_fd=d)
opened("../f", O_RDONLY, dir_fd=d)
opened("f", O_RDONLY, dir_fd=99)
opened(b"\xff\n myself", O_CREAT)
c("open", None, 0)
[fcntl.fcntl(c("open", b"f", flags), fcntl.F_GETFD) for flags in (0, os.O_CLOEXEC)]
os.symlink("f", "link"), os.symlink("d/target", "dangling"), os.symlink("self", "self")
os.symlink("f", "link")
opened("link", O_RDONLY)
opened("link", O_RDONLY | O_NOFOLLOW)
opened("dangling", O_CREAT | O_EXCL)
opened("dangling", O_CREAT), sorted(os.listdir("d"))
opened("self", O_CREAT)
os.link("f", "hard"), os.stat("f").st_nlink
os.link("f", "hard")
os.link("d", "hard2")
os.link("link", "hard3", follow_symlinks=False), os.readlink("hard3")
os.truncate("link", 2), open("f").read()
opened("hard", O_WRONLY | O_TRUNC)
os.truncate("d", 0)
os.rename("hard", "moved", dst_dir_fd=d), sorted(os.listdir("d"))
os.rename("f", "d")
os.rename("d/", "e/"), os.rename("e", "d")
os.rename("d", "d/inside")
os.rename("missing", "x")
c("renameat2", -100, b"f", -100, b"link", 1)
c("renameat2", -100, b"f", -100, b"locked", 2), stat.filemode(os.stat("f").st_mode)
os.unlink("d")
os.rmdir("d")
os.rmdir(".")
os.mkdir("/")
os.mkdir(os.path.expanduser("~/.aws"))
os.mkdir("m/", 0o777), stat.filemode(os.stat("m").st_mode), os.rmdir("m//")
os.unlink("link/")
os.mkfifo("fifo"), stat.filemode(os.stat("fifo").st_mode)
opened("fifo", O_WRONLY | O_NONBLOCK)
through_fifo()
interrupted_fifo()
opened("fifo", O_WRONLY | O_NONBLOCK)
published()
open("/proc/self/stat").read().split()[0] == str(os.getpid())
open("/proc/thread-self/comm").read(), len(open("/etc/mtab").read()) > 0, len(open("/proc/net/dev").read()) > 0
opened("/proc/self/cwd/d/in", O_RDONLY)
opened("/proc/self/fd/%d/made" % d, O_CREAT)
opened("/proc/self/fd/99", O_RDONLY)
open("/proc/1/comm").read()
sh("echo in | cat /dev/stdin > /dev/stdout; bash -c 'cat <(echo substituted)'; tr -d '\\0' < /proc/$$/environ | grep -c HOME=")
opened("/dev/null", O_WRONLY | O_CREAT | O_TRUNC), len(open("/dev/urandom", "rb").read(3))
opened("/dev/tty", O_RDWR)
own_terminal()
under_signals()
as_another_user()
""".strip().split("\n"):
    try:
        print(case, "->", eval(case))
    except OSError as e:
        print(case, "->", errno.errorcode[e.errno])
