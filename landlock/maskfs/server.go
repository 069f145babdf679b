//go:build linux

package maskfs

import (
	"errors"
	"math"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/sandbox"
)

// A server replies to the kernel's requests, all on one thread.
type server struct {
	fs         *FS
	device     int
	handles    map[uint64]*handle
	lastHandle uint64
	heldDirs   map[string]int // by the path that each had when it was opened
}

// A handle is an open file or directory.
type handle struct {
	nodeID  uint64
	thread  uint32   // who opened it
	realFD  int      // the real file, or -1
	content string   // what is shown if there is no realFD
	names   []string // a directory's entries
}

// errNoReply is for a request that takes no reply, or gets it later.
var errNoReply = errors.New("no reply")

// serve returns when the file system's last mount has gone.
func (s *server) serve() {
	defer unix.Close(s.device)
	defer s.releaseDirs()
	buffer := make([]byte, bufferSize)
	for {
		size, err := unix.Read(s.device, buffer)
		switch {
		case err == nil:
			request, body := decode[inHeader](buffer[:size])
			data, err := s.handle(request, body)
			s.reply(request, data, err)
		case errors.Is(err, unix.EAGAIN):
			s.wait()
		case !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT): // ENOENT is a request that was taken back.
			return
		}
	}
}

// wait waits for a request or for the gate's answers, and replies to the opens that have been answered.
func (s *server) wait() {
	waits := [...]unix.PollFd{{Fd: int32(s.device), Events: unix.POLLIN}, {Fd: int32(s.fs.wake), Events: unix.POLLIN}}
	if _, err := unix.Poll(waits[:], -1); err != nil || waits[1].Revents == 0 {
		return
	}
	for _, a := range s.fs.takeAnswered() {
		data, err := s.open(a)
		s.reply(a.request, data, err)
	}
}

func (s *server) reply(request inHeader, data []byte, err error) {
	if errors.Is(err, errNoReply) {
		return
	}
	header := outHeader{Unique: request.Unique}
	if err != nil {
		errno, _ := errors.AsType[unix.Errno](err)
		header.Error, data = -int32(max(errno, unix.EPERM)), nil
	}
	const headerSize = 16
	header.Len = uint32(headerSize + len(data))
	_, _ = unix.Write(s.device, append(encode(header), data...))
}

// handle returns the body of the reply to a request.
func (s *server) handle(request inHeader, body []byte) ([]byte, error) {
	n, _ := s.fs.node(request.NodeID)
	n = s.follow(n)
	switch request.Opcode {
	case opInit:
		return encode(initOut{
			Major: protocolMajor, Minor: protocolMinor, Flags: initAtomicTruncate | initReaddirPlus, MaxWrite: maxWrite,
		}), nil
	case opLookup:
		name := unix.ByteSliceToString(body)
		if request.NodeID == rootID {
			return s.lookupStandIn(name)
		}
		return s.lookupEntry(n.path + "/" + name)
	case opGetattr:
		return s.getattr(request, n), nil
	case opOpen:
		in, _ := decode[openIn](body)
		writes := in.Flags&(unix.O_ACCMODE|unix.O_TRUNC) != unix.O_RDONLY
		go s.fs.ask(request, sandbox.Open{Path: n.path, Thread: int(request.Thread), Writes: writes})
		return nil, errNoReply
	case opOpendir:
		if request.NodeID == rootID {
			return encode(openOut{}), nil
		}
		return s.openDir(n)
	case opRead, opReaddirPlus:
		in, _ := decode[readIn](body)
		h := s.handles[in.Handle]
		switch {
		case request.NodeID == rootID:
			return s.listStandIns(in), nil
		case h == nil:
			return nil, unix.EBADF
		case n.isDir:
			return h.list(in), nil
		}
		return h.read(in)
	case opRelease, opReleasedir:
		in, _ := decode[releaseIn](body)
		s.release(in.Handle)
		return nil, nil
	case opStatfs:
		return encode(statfsOut{BlockSize: maxWrite, NameLen: unix.NAME_MAX}), nil
	case opForget, opBatchForget, opInterrupt:
		return nil, errNoReply
	case opSetattr, opSetxattr, opRemovexattr,
		opSymlink, opMknod, opMkdir, opUnlink, opRmdir, opRename, opRename2, opLink, opCreate:
		return nil, unix.EROFS
	}
	return nil, unix.ENOSYS // The kernel then does without, and does not ask again.
}

// lookupStandIn finds a name that [FS.Add] has returned.
func (s *server) lookupStandIn(name string) ([]byte, error) {
	id, _ := strconv.ParseUint(name, 10, 64)
	n, found := s.fs.node(id)
	if !found || id <= rootID {
		return nil, unix.ENOENT
	}
	return encode(s.standInEntry(id, n)), nil
}

func (s *server) standInEntry(id uint64, n node) entryOut {
	s.holdDir(n)
	return entryOut{NodeID: id, EntryValid: math.MaxInt32, Attr: n.attributes()}
}

// listStandIns returns as many of the top directory's entries as fit. An entry's offset is its node ID.
func (s *server) listStandIns(in readIn) (data []byte) {
	for id := max(in.Offset, rootID+1); ; id++ {
		n, found := s.fs.node(id)
		if !found {
			return data
		}
		entry := encodeDirent(s.standInEntry(id, n), strconv.FormatUint(id, 10), id+1)
		if len(data)+len(entry) > int(in.Size) {
			return data
		}
		data = append(data, entry...)
	}
}

// lookupEntry finds a path in a hidden directory.
func (s *server) lookupEntry(path string) ([]byte, error) {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return nil, err
	}
	n := node{path: path, isDir: st.Mode&unix.S_IFMT == unix.S_IFDIR}
	return encode(entryOut{NodeID: s.fs.idOf(n), Attr: n.attributes()}), nil
}

// attributes returns the real file's attributes, so that git and build tools see no change in it.
// Anything but a directory is shown as a regular file. A file that has been moved or removed is shown as an empty one.
func (n node) attributes() attr {
	st := unix.Stat_t{Ino: 1, Mode: 0o600, Nlink: 1, Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())}
	_ = unix.Stat(n.path, &st)
	kind := uint32(unix.S_IFREG)
	if n.isDir {
		kind = unix.S_IFDIR
	}
	return attr{
		Ino: st.Ino, Size: uint64(st.Size), Blocks: uint64(st.Blocks),
		Atime: uint64(st.Atim.Sec), AtimeNsec: uint32(st.Atim.Nsec),
		Mtime: uint64(st.Mtim.Sec), MtimeNsec: uint32(st.Mtim.Nsec),
		Ctime: uint64(st.Ctim.Sec), CtimeNsec: uint32(st.Ctim.Nsec),
		Mode: kind | st.Mode&0o777, Nlink: uint32(st.Nlink), UID: st.Uid, GID: st.Gid,
	}
}

// getattr gives a process that has other content open the size of that content. Node reads no more than the size.
func (s *server) getattr(request inHeader, n node) []byte {
	attributes := n.attributes()
	for _, h := range s.handles {
		showsOther := h.nodeID == request.NodeID && h.realFD < 0
		if showsOther && sameProcess(h.thread, request.Thread) {
			attributes.Size = uint64(len(h.content))
		}
	}
	return encode(attrOut{Attr: attributes})
}

func sameProcess(thread, other uint32) bool {
	_, err := fsys.TypeOf("/proc/" + strconv.Itoa(int(thread)) + "/task/" + strconv.Itoa(int(other)))
	return err == nil
}

// open does what the gate has answered.
func (s *server) open(a answeredOpen) ([]byte, error) {
	h := &handle{nodeID: a.request.NodeID, thread: a.request.Thread, realFD: -1, content: a.answer.Content}
	switch a.answer.Outcome {
	case sandbox.Refused:
		return nil, unix.EACCES
	case sandbox.Missing:
		return nil, unix.ENOENT
	case sandbox.RealContent:
		fd, err := fsys.Open(a.open.Path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK)
		if err != nil {
			return nil, err
		}
		h.realFD = fd
	case sandbox.OtherContent:
	}
	return encode(openOut{Handle: s.keep(h), Flags: openDirectIO}), nil
}

func (s *server) openDir(n node) ([]byte, error) {
	fd, err := fsys.Open(n.path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	names, _ := fsys.ReadNames(fd, math.MaxInt)
	names = append([]string{".", ".."}, names...)
	return encode(openOut{Handle: s.keep(&handle{realFD: -1, names: names})}), nil
}

func (s *server) keep(h *handle) uint64 {
	s.lastHandle++
	s.handles[s.lastHandle] = h
	return s.lastHandle
}

func (s *server) release(number uint64) {
	if h := s.handles[number]; h != nil && h.realFD >= 0 {
		unix.Close(h.realFD)
	}
	delete(s.handles, number)
}

func (h *handle) read(in readIn) ([]byte, error) {
	if h.realFD < 0 {
		rest := h.content[min(in.Offset, uint64(len(h.content))):]
		return []byte(rest[:min(int(in.Size), len(rest))]), nil
	}
	data := make([]byte, in.Size)
	size, err := unix.Pread(h.realFD, data, int64(in.Offset))
	return data[:max(size, 0)], err
}

// list returns as many of a directory's entries as fit. It leaves their types for the caller to look up.
func (h *handle) list(in readIn) (data []byte) {
	for i := in.Offset; i < uint64(len(h.names)); i++ {
		entry := encodeDirent(entryOut{}, h.names[i], i+1)
		if len(data)+len(entry) > int(in.Size) {
			break
		}
		data = append(data, entry...)
	}
	return data
}

func encodeDirent(entry entryOut, name string, nextOffset uint64) []byte {
	const unknownInode = math.MaxUint32
	header := dirent{
		Entry: entry, Ino: unknownInode, NextOffset: nextOffset, NameLen: uint32(len(name)), Type: unix.DT_UNKNOWN,
	}
	return append(encode(header), name+strings.Repeat("\x00", -len(name)&7)...)
}
