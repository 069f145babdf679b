//go:build linux

package maskfs

import "encoding/binary"

// This file has the part of the FUSE protocol that the server speaks.
// The names and layouts are those of the kernel's include/uapi/linux/fuse.h. See also fuse(4).

const (
	protocolMajor = 7
	protocolMinor = 26 // Linux 4.9. FUSE in a user namespace is newer than that.

	rootID = 1

	// bufferSize is FUSE_MIN_READ_BUFFER. The kernel refuses a read of requests into less.
	bufferSize = 8192
	maxWrite   = 4096

	initAtomicTruncate = 1 << 3  // O_TRUNC comes with the open, and not in a request before it
	initReaddirPlus    = 1 << 13 // a listing can carry what a lookup of each entry would return
	openDirectIO       = 1 << 0  // reads bypass the page cache, which all openers of a file share
)

type opcode uint32

const (
	opLookup      opcode = 1
	opForget      opcode = 2
	opGetattr     opcode = 3
	opSetattr     opcode = 4
	opSymlink     opcode = 6
	opMknod       opcode = 8
	opMkdir       opcode = 9
	opUnlink      opcode = 10
	opRmdir       opcode = 11
	opRename      opcode = 12
	opLink        opcode = 13
	opOpen        opcode = 14
	opRead        opcode = 15
	opStatfs      opcode = 17
	opRelease     opcode = 18
	opSetxattr    opcode = 21
	opRemovexattr opcode = 24
	opInit        opcode = 26
	opOpendir     opcode = 27
	opReleasedir  opcode = 29
	opCreate      opcode = 35
	opInterrupt   opcode = 36
	opBatchForget opcode = 42
	opReaddirPlus opcode = 44
	opRename2     opcode = 45
)

type inHeader struct {
	Len    uint32
	Opcode opcode
	Unique uint64
	NodeID uint64
	_      [2]uint32 // uid, gid
	Thread uint32
	_      uint32
}

type outHeader struct {
	Len    uint32
	Error  int32 // a negated errno
	Unique uint64
}

type initOut struct {
	Major, Minor uint32
	_            uint32 // max_readahead
	Flags        uint32
	_            [2]uint16 // max_background, congestion_threshold
	MaxWrite     uint32
	_            [10]uint32
}

type attr struct {
	Ino, Size, Blocks               uint64
	Atime, Mtime, Ctime             uint64
	AtimeNsec, MtimeNsec, CtimeNsec uint32
	Mode, Nlink, UID, GID           uint32
	_                               [3]uint32 // rdev, blksize, flags
}

type entryOut struct {
	NodeID     uint64
	_          uint64    // generation
	EntryValid uint64    // for how many seconds the kernel may remember the name
	_          [2]uint64 // for how long it may remember Attr, which is not at all
	Attr       attr
}

type attrOut struct {
	_    [2]uint64 // for how long the kernel may remember Attr, which is not at all
	Attr attr
}

type openIn struct{ Flags uint32 }

type openOut struct {
	Handle uint64
	Flags  uint32
	_      uint32
}

// readIn is the start of the requests to read and to list.
type readIn struct {
	Handle, Offset uint64
	Size           uint32
}

type releaseIn struct{ Handle uint64 }

type statfsOut struct {
	_                  [5]uint64 // counts of blocks and files
	BlockSize, NameLen uint32
	_                  [8]uint32
}

// A dirent is the kernel's fuse_direntplus. It is followed by its name, padded to a multiple of eight bytes.
type dirent struct {
	Entry           entryOut // with a NodeID of 0, the kernel has to look the name up
	Ino, NextOffset uint64
	NameLen, Type   uint32
}

// encode returns a message as the kernel lays it out. T must be one of this file's structs.
func encode[T any](message T) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, &message)
	return data
}

// decode reads a message from the start of data, and returns what follows it. T must be one of this file's structs.
func decode[T any](data []byte) (message T, rest []byte) {
	size, _ := binary.Decode(data, binary.NativeEndian, &message)
	return message, data[size:]
}
