package process

import (
	"os"

	"golang.org/x/sys/unix"

	"guard/wrapper/platform"
	"guard/wrapper/protocol"
)

// Feed makes the file that a request's command knows by number a pipe, from which content can be read once.
func Feed(r *protocol.Request, number int, content []byte) error {
	reader, writer, err := platform.Pipe()
	if err != nil {
		return err
	}
	if old, ok := r.Files[number]; ok {
		unix.Close(old)
	}
	r.Files[number] = reader
	go func() {
		pipe := os.NewFile(uintptr(writer), "pipe")
		_, _ = pipe.Write(content) // This fails only if the command has no use for the rest.
		pipe.Close()
	}()
	return nil
}
