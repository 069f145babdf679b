package output

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"guard/internal/redact"
	"guard/wrapper/calltest"
	"guard/wrapper/protocol"
)

// A command stands for one whose standard output and standard error go to one file, through a filter.
type command struct {
	*Filter
	request *protocol.Request
	file    string
	copying sync.WaitGroup
}

func start(t *testing.T, everything bool, openFlags int) *command {
	t.Helper()
	c := &command{request: &protocol.Request{Files: map[int]int{}}, file: filepath.Join(t.TempDir(), "out")}
	var err error
	for _, number := range []int{1, 2} {
		c.request.Files[number], err = unix.Open(c.file, openFlags|unix.O_CREAT|unix.O_APPEND, 0o600)
		if err != nil {
			t.Fatal(err)
		}
	}
	redactor := redact.New([]redact.Value{{Name: "KEY", Text: calltest.Secret}})
	c.Filter, err = NewFilter(c.request, everything, func() *redact.Redactor { return redactor })
	if err != nil {
		t.Fatal(err)
	}
	c.Start(&c.copying)
	return c
}

func (c *command) write(number int, text string) {
	_, _ = unix.Write(c.request.Files[number], []byte(text))
}

// end closes the command's files, and returns all that has come through.
func (c *command) end() string {
	c.request.CloseFiles()
	c.copying.Wait()
	content, _ := os.ReadFile(c.file)
	return string(content)
}

func TestTwoStreamsToOneFileKeepTheirOrder(t *testing.T) {
	for everything, value := range map[bool]string{true: "[guard-redacted:KEY]", false: calltest.Secret} {
		c := start(t, everything, unix.O_WRONLY)
		for range 50 {
			c.write(1, "out "+calltest.Secret+"\n")
			c.write(2, "err\n")
		}
		if got := c.end(); got != strings.Repeat("out "+value+"\nerr\n", 50) {
			t.Errorf("filtering everything is %t, and the file holds %q", everything, got)
		}
	}
}

// A background job may keep the stream open after the call has ended.
func TestDrainDoesNotWaitForTheWriter(t *testing.T) {
	c := start(t, true, unix.O_WRONLY)
	defer c.end()
	start := calltest.Secret[:4]
	c.write(1, strings.Repeat("filler\n", 4*tailSize)+calltest.Secret+" "+start)
	tail := c.Drain()
	if !strings.HasSuffix(tail, "[guard-redacted:KEY] "+start+"\n") || len(tail) > 2*tailSize+1 {
		t.Errorf("the tail has %d bytes, and ends in %q", len(tail), tail[max(0, len(tail)-50):])
	}
}

func TestLostOutputIsReported(t *testing.T) {
	c := start(t, true, unix.O_RDONLY)
	c.write(1, "lost\n")
	c.end()
	if errs := c.WriteErrors(); len(errs) != 1 {
		t.Errorf("got %v", errs)
	}
}
