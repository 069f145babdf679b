// Package sendscan scans what gh or glab would post, git-lfs upload, or a package manager publish, before they start.
// Package outgoing says what that is. A push is scanned by package pushscan, under the same rule and allow list.
package sendscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"guard/internal/fsys"
	"guard/internal/grant"
	"guard/internal/outgoing"
	"guard/internal/redact"
	"guard/internal/rules"
	"guard/internal/scan"
	"guard/wrapper/call"
	"guard/wrapper/environ"
	"guard/wrapper/process"
	"guard/wrapper/protocol"
	"guard/wrapper/sandboxes"
)

// maxPiped is the most input that is held back for a scan.
const maxPiped = 256 << 20

// A Scanner gives the verdict on what one command sends.
type Scanner struct {
	Call      *call.Info
	Sandboxes *sandboxes.Set
	// Known returns the user's own secret values.
	Known func() *redact.Redactor
	// Grant is what the command is given.
	Grant grant.Grant
}

// Post returns why a request for gh or glab must not run, or nil. It has to read a pipe in order to scan it,
// and then gives the request a new one with the same content. replaced says that it has done so.
func (s Scanner) Post(r *protocol.Request) (replaced bool, err error) {
	post := outgoing.PostOf(r.Argv[1:], r.Dir)
	if post.Text == "" || s.Call.Engine.Checker.Lifted(rules.SecretPush) {
		return false, nil
	}
	b := batch{Scanner: s, command: filepath.Base(r.Argv[0])}
	defer b.close()
	b.addBytes("the arguments", []byte(post.Text))
	for _, name := range post.Files {
		b.addFile(name, outgoing.In(r.Dir, name))
	}
	for _, number := range post.Descriptors {
		replaced = b.addInherited(r, number) || replaced
	}
	return replaced, b.verdict("take the values out, and run it again")
}

// Publish returns why a package must not be published, or nil. env has the variables of the package manager.
func (s Scanner) Publish(p *outgoing.Publish, env []string) error {
	if s.Call.Engine.Checker.Lifted(rules.SecretPush) {
		return nil
	}
	b := batch{Scanner: s, command: p.Name()}
	defer b.close()
	for _, name := range p.Built() {
		b.addFile(name, outgoing.In(p.Dir(), name))
	}
	out, err := os.MkdirTemp("", "guard-package-")
	if err != nil {
		return b.unscanned(err)
	}
	defer os.RemoveAll(out)
	if argv, dir := p.Pack(out); argv != nil {
		// Some versions of npm run the script "prepare" whatever they are told.
		// So scripts also get the program true for their shell, which runs nothing.
		env = environ.With(env, "npm_config_ignore_scripts=true", "npm_config_script_shell=true")
		pack := &protocol.Request{Argv: argv, Env: env, Dir: dir, Umask: 0o077}
		if _, err := s.Sandboxes.Output(pack, sandboxes.Granting(s.Grant)); err != nil {
			return b.unscanned(err)
		}
		b.addArchives(out)
	}
	return b.verdict("take the values out, or leave those files out of the package, and build it again")
}

// A batch collects what one command sends.
type batch struct {
	Scanner
	command string // for messages
	items   []scan.Item
	open    []*os.File
	err     error // why something could not be added
}

func (b *batch) close() {
	for _, f := range b.open {
		f.Close()
	}
}

func (b *batch) add(name string, content io.ReaderAt, size int64) {
	b.items = append(b.items, scan.Item{Name: name, Content: io.NewSectionReader(content, 0, size)})
}

func (b *batch) addBytes(name string, content []byte) {
	b.add(name, bytes.NewReader(content), int64(len(content)))
}

// isHidden reports whether the command cannot read a file.
// It cannot send such a file, and a finding would tell it something of the content.
func (s Scanner) isHidden(path string) bool {
	m := s.Call.Policy.JudgeTarget(path)
	return m.Kind.Unreadable() && !s.Grant.Opens(m) && s.Sandboxes.Hides(path)
}

// isProcessFile reports whether path leads into /proc, where the supervisor would see its own files.
func isProcessFile(path string) bool {
	real, _ := fsys.Resolve(path)
	return fsys.Within(real, "/proc")
}

// addFile adds a file, unless it is hidden from the command.
func (b *batch) addFile(name, path string) {
	if b.isHidden(path) || path == os.DevNull {
		return
	}
	if isProcessFile(path) {
		b.err = fmt.Errorf("%s is not the same file for each process", name)
		return
	}
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return // The command cannot open it either, and will say so.
	}
	b.open = append(b.open, f)
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		b.add(name, f, info.Size())
	} else {
		b.err = fmt.Errorf("%s is not a regular file", name)
	}
}

// addInherited adds one of the request's open files, and reports whether it has had to replace it.
func (b *batch) addInherited(r *protocol.Request, number int) (replaced bool) {
	const name = "the input"
	fd, ok := r.Files[number]
	if !ok {
		return false
	}
	fd, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		b.err = err
		return false
	}
	f := os.NewFile(uintptr(fd), name)
	b.open = append(b.open, f)
	info, err := f.Stat()
	switch {
	case err != nil:
		b.err = err
		return false
	case info.Mode().IsRegular():
		b.add(name, f, info.Size())
		return false
	case info.Mode()&fs.ModeDevice != 0: // The user types at a terminal, and /dev/null is empty.
		return false
	}
	content, err := io.ReadAll(io.LimitReader(f, maxPiped+1))
	if len(content) > maxPiped {
		err = fmt.Errorf("its input is larger than %d MB, so that has to be given as a file", maxPiped>>20)
	}
	b.addBytes(name, content)
	b.err = errors.Join(b.err, err, process.Feed(r, number, content))
	return true
}

// addArchives adds the files that a package manager has packed below dir.
func (b *batch) addArchives(dir string) {
	before := len(b.items)
	for _, pattern := range [...]string{"*.tgz", "*.tar.gz", "*.whl", "package/*.crate"} {
		names, _ := fs.Glob(os.DirFS(dir), pattern) // The patterns are valid.
		for _, name := range names {
			b.addFile(filepath.Base(name), filepath.Join(dir, name))
		}
	}
	if len(b.items) == before {
		b.err = errors.New("packing it made no archive")
	}
}

func (b *batch) unscanned(why error) error {
	return &protocol.Failure{Status: 1, Reason: fmt.Sprintf(
		"%s was stopped, because what it would send could not be scanned: %v\n"+
			"fix that and run it again, or ask the user to run it in another terminal", b.command, why)}
}

// verdict scans the batch. advice says how to deal with a finding.
func (b *batch) verdict(advice string) error {
	e := b.Call.Engine
	options, err := e.ScanOptions()
	if err = errors.Join(b.err, err); err != nil {
		return b.unscanned(err)
	}
	options.Known = b.Known()
	found, err := scan.New(options).Items(b.items)
	if err != nil {
		return b.unscanned(err)
	}
	if len(found) == 0 {
		return nil
	}
	return b.Call.ReportStopped(e, call.StoppedSend{
		Findings: found,
		Command:  b.command,
		Subject:  "what it would send",
		Headline: b.command + " was stopped: it would send what must not leave this machine",
		Advice:   []string{advice},
	})
}
