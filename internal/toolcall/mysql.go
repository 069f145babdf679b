package toolcall

import (
	"crypto/aes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"guard/internal/fsys"
	"guard/internal/words"
)

// mysqlFlag returns the usual spelling of a long flag. See "Program Option Modifiers" in MySQL's manual.
func mysqlFlag(name string) string {
	rest, isLong := strings.CutPrefix(strings.ReplaceAll(name, "_", "-"), "--")
	if !isLong {
		return name
	}
	for {
		modifier, after, _ := strings.Cut(rest, "-")
		if !words.List("loose maximum enable autoset").Has(modifier) {
			return "--" + rest
		}
		rest = after
	}
}

// mysqlHandover hands the user's option files over as one further option file.
func (v Vetter) mysqlHandover(args []string, courier Courier) (*Handover, error) {
	if slices.Contains(args, "--no-defaults") {
		return nil, nil
	}
	plain, _ := fsys.Read(v.Policy.Home + "/.my.cnf")
	obscured, _ := fsys.Read(v.Policy.Home + "/.mylogin.cnf")
	logins, call := decodeLoginFile(obscured), parse(v.Tool, args)
	options := plain + "\n" + logins
	for _, f := range call.flags {
		// A client looks for a login path in .mylogin.cnf alone, so its group comes again as one that all clients read.
		if _, group, ok := strings.Cut(logins, "["+f.Value.Text+"]\n"); ok && f.Name == "--login-path" {
			group, _, _ = strings.Cut(group, "\n[")
			options += "\n[client]\n" + group + "\n"
		}
	}
	if err := checkMySQLServer(call, options); err != nil {
		return nil, err
	}
	// Such a flag has to come first. If the call has one, Args has checked that it names the user's own file.
	flag := "--defaults-extra-file"
	if len(args) > 0 {
		if name, _, _ := strings.Cut(args[0], "="); v.Tool.Files.Has(name) {
			flag, args = name, args[1:]
		}
	}
	path, err := courier.Once(options)
	return &Handover{Args: append([]string{flag + "=" + path}, args...)}, err
}

// checkMySQLServer checks that a call names only servers that the option files name too.
// Their password is tied to no server, and a server can ask for it in the clear.
func checkMySQLServer(c call, options string) error {
	for _, setting := range [...]struct {
		short, name string
		usual       words.List // the values that count if the files have none
	}{
		{short: "-h", name: "host", usual: "localhost 127.0.0.1 ::1"},
		{short: "-P", name: "port", usual: "3306"},
		{short: "-S", name: "socket"},
	} {
		allowed := optionValues(options, setting.name)
		if len(allowed) == 0 {
			allowed = setting.usual.Slice()
		}
		for _, f := range c.flags {
			isLong := len(f.Name) > len("--") && strings.HasPrefix("--"+setting.name, f.Name)
			if (f.Name == setting.short || isLong) && !slices.Contains(allowed, f.Value.Text) {
				return fmt.Errorf("its option files do not name the %s %q", setting.name, f.Value.Text)
			}
		}
	}
	return nil
}

// optionValues returns each value that an option has in any group of an option file.
func optionValues(options, name string) (values []string) {
	for line := range strings.Lines(options) {
		line, _, _ = strings.Cut(line, "#")
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == name {
			values = append(values, strings.Trim(value, " \t\r\n\"'"))
		}
	}
	return values
}

// decodeLoginFile returns the options in a .mylogin.cnf, as far as it is sound. A client cannot read that file from
// a pipe. It has 4 unused bytes, a key of 20, and then each line as its length and its AES-128-ECB cipher text.
func decodeLoginFile(content string) string {
	const keyStart, keyEnd, lengthSize = 4, 24, 4
	if len(content) < keyEnd {
		return ""
	}
	var key [aes.BlockSize]byte
	for i, b := range []byte(content[keyStart:keyEnd]) {
		key[i%len(key)] ^= b
	}
	cipher, _ := aes.NewCipher(key[:]) // It fails only for a key of another size.
	var options []byte
	for rest := []byte(content[keyEnd:]); len(rest) > lengthSize; {
		size := int64(binary.LittleEndian.Uint32(rest))
		rest = rest[lengthSize:]
		if size == 0 || size > int64(len(rest)) || size%aes.BlockSize != 0 {
			break
		}
		line := rest[:size]
		for block := range slices.Chunk(line, aes.BlockSize) {
			cipher.Decrypt(block, block)
		}
		padding := min(int(line[size-1]), len(line))
		options, rest = append(options, line[:len(line)-padding]...), rest[size:]
	}
	return string(options)
}
