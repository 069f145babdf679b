package protocol

import (
	"encoding/binary"
	"errors"

	"guard/internal/ipc"
)

// A codec writes a message's fields into a packet, or reads them out of one. Each message lists its fields once,
// in its code method, so that the two directions cannot disagree. Package encoding/gob would need no list,
// but it compiles each type by reflection at its first use, which every call would pay for.
type codec struct {
	ipc.Packet // what has been written, or what is left to read
	reading    bool
	garbled    bool
}

var errGarbled = errors.New("garbled message")

func encode(m Message) ipc.Packet {
	c := codec{Packet: ipc.Packet{Data: []byte{byte(m.kind())}}}
	m.code(&c)
	return c.Packet
}

// decode reads a packet from a sender that is not trusted. It also returns the files that no field has taken.
func decode(p ipc.Packet) (m Message, unused []int, err error) {
	if len(p.Data) == 0 || int(p.Data[0]) >= len(newMessage) {
		return nil, p.Files, errGarbled
	}
	m = newMessage[p.Data[0]]()
	c := codec{Packet: ipc.Packet{Data: p.Data[1:], Files: p.Files}, reading: true}
	m.code(&c)
	if c.garbled || len(c.Data) > 0 {
		return nil, p.Files, errGarbled
	}
	return m, c.Files, nil
}

func (c *codec) int(field *int) {
	if !c.reading {
		c.Data = binary.AppendVarint(c.Data, int64(*field))
		return
	}
	value, width := binary.Varint(c.Data)
	if width <= 0 {
		c.garbled = true
		return
	}
	*field, c.Data = int(value), c.Data[width:]
}

func (c *codec) bool(field *bool) {
	n := 0
	if *field {
		n = 1
	}
	c.int(&n)
	if c.reading {
		*field = n != 0
	}
}

// length writes n, or reads a length. Every item takes at least one byte, which bounds what a sender can claim.
func (c *codec) length(n int) int {
	c.int(&n)
	if c.reading && (n < 0 || n > len(c.Data)) {
		c.garbled = true
		return 0
	}
	return n
}

// string carries any bytes, since arguments and paths need not be valid text.
func (c *codec) string(field *string) {
	n := c.length(len(*field))
	if c.reading {
		*field, c.Data = string(c.Data[:n]), c.Data[n:]
	} else {
		c.Data = append(c.Data, *field...)
	}
}

func (c *codec) strings(field *[]string) {
	n := c.length(len(*field))
	if c.reading && n > 0 {
		*field = make([]string, n)
	}
	for i := range *field {
		c.string(&(*field)[i])
	}
}

// file carries an open file, which has another number in the receiver.
func (c *codec) file(field *int) {
	switch {
	case !c.reading:
		c.Files = append(c.Files, *field)
	case len(c.Files) == 0:
		c.garbled = true
	default:
		*field, c.Files = c.Files[0], c.Files[1:]
	}
}

// fileNumberLimit bounds the numbers of a command's files. Starting it takes a slice as long as the highest.
const fileNumberLimit = 1 << 16

// fileTable carries open files by the numbers that a command knows them by.
func (c *codec) fileTable(field *map[int]int) {
	n := c.length(len(*field))
	if !c.reading {
		for number, fd := range *field {
			c.int(&number)
			c.file(&fd)
		}
		return
	}
	*field = map[int]int{}
	for i := 0; i < n && !c.garbled; i++ {
		var number, fd int
		c.int(&number)
		c.file(&fd)
		_, isRepeated := (*field)[number]
		if isRepeated || number < 0 || number >= fileNumberLimit {
			c.garbled = true
		}
		(*field)[number] = fd
	}
}
