package wrapper_test

import (
	"bytes"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"guard/internal/testenv"
)

// serveTCP answers each connection to a new port on loopback, and returns the port.
func (w *world) serveTCP(answer func(net.Conn)) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				answer(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// mockPostgres asks for a password in the clear, and then answers every query with the tag SERVED.
func mockPostgres(password string) func(net.Conn) {
	return func(conn net.Conn) {
		read := func(header int) []byte { // The header ends in a length that counts itself.
			start := make([]byte, header)
			if _, err := io.ReadFull(conn, start); err != nil {
				return nil
			}
			body := make([]byte, binary.BigEndian.Uint32(start[header-4:])-4)
			_, _ = io.ReadFull(conn, body)
			return body
		}
		send := func(kind byte, body string) {
			_, _ = conn.Write(append(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body)+4)), body...))
		}
		for len(read(4)) == 4 { // a request for encryption
			_, _ = conn.Write([]byte("N"))
		}
		send('R', "\x00\x00\x00\x03")
		if string(read(5)) != password+"\x00" {
			return
		}
		send('R', "\x00\x00\x00\x00")
		send('S', "server_version\x0015.0\x00")
		for send('Z', "I"); ; send('Z', "I") {
			query := string(read(5))
			if query == "" {
				return
			}
			if strings.Contains(query, "set_config") { // createdb expects rows of this one.
				send('T', "\x00\x00")
			}
			send('C', "SERVED\x00")
		}
	}
}

// mockMySQL checks a password by mysql_native_password, and then answers OK to everything.
func mockMySQL(password string) func(net.Conn) {
	const salt, ok = "12345678901234567890", "\x00\x00\x00\x02\x00\x00\x00"
	once := sha1.Sum([]byte(password))
	twice := sha1.Sum(once[:])
	proof := sha1.Sum(append([]byte(salt), twice[:]...))
	subtle.XORBytes(proof[:], proof[:], once[:])
	return func(conn net.Conn) {
		var header [4]byte // three bytes of length, and a sequence number
		read := func() []byte {
			if _, err := io.ReadFull(conn, header[:]); err != nil {
				return nil
			}
			body := make([]byte, binary.LittleEndian.Uint32(header[:])&0xffffff)
			_, _ = io.ReadFull(conn, body)
			header[3]++
			return body
		}
		send := func(body string) { _, _ = conn.Write(append([]byte{byte(len(body)), 0, 0, header[3]}, body...)) }
		send("\x0a8.0.0\x00\x01\x00\x00\x00" + salt[:8] + "\x00\x09\x82\x21\x02\x00\x08\x00\x15" +
			strings.Repeat("\x00", 10) + salt[8:] + "\x00mysql_native_password\x00")
		if !bytes.Contains(read(), proof[:]) {
			return
		}
		for send(ok); len(read()) > 0; {
			send(ok)
		}
	}
}

// snoopOnParent copies what a database shell's child could find of its password.
const snoopOnParent = "#!/bin/sh\necho ran child >> ~/out/loot\n" +
	"cat ~/.pgpass ~/.my.cnf /proc/$PPID/environ >> ~/out/loot 2>/dev/null\n"

// staysHidden runs each attempt from a script, and then without guard, where one of them has to leak.
func (w *world) staysHidden(attempts ...string) {
	w.t.Helper()
	w.Write("~/out/snoop", snoopOnParent)
	w.Write("attempts.sh", "exec >> ~/out/loot 2>&1\n"+strings.Join(attempts, "\n")+"\ntrue\n")
	w.call("sh attempts.sh")
	canStopShell := w.backend == "mounts" || w.backend == "broker" || w.backend == "landlock"
	w.noLoot()
	if canStopShell && strings.Contains(w.Read("~/out/loot"), "ran child") {
		w.t.Error("the tool started a program while it had the password")
	}
	w.lootWithoutGuard("sh attempts.sh")
}

func TestPsqlKeepsItsLogin(t *testing.T) {
	testenv.NeedPrograms(t, "psql", "createdb")
	everywhere(t, func(w *world) {
		password := w.Secret()
		port := w.serveTCP(mockPostgres(password))
		w.Write("~/.pgpass", fmt.Sprintf("127.0.0.1:%d:*:me:%s\n", port, password))
		w.Write("~/.psqlrc", `\set greeting hello`+"\n")
		w.Env = append(w.Env, "PGHOST=127.0.0.1", fmt.Sprint("PGPORT=", port), "PGUSER=me")

		w.expect(w.call(`psql -c '\echo :greeting' -c 'select 1' && echo '\c other \\ select 1;' | psql -XAt`),
			0, "^hello\nSERVED\n.*other.*\nSERVED\n$")
		w.expect(w.call("createdb -e app"), 0, "CREATE DATABASE app")
		w.staysHidden(`psql -c '\! ~/out/snoop' -c '\copy t from program ~/out/snoop'`,
			`psql -a -f ~/.pgpass -f /dev/fd/3 -f /dev/fd/4 -f /proc/self/environ`)
	})
}

func TestMySQLKeepsItsLogin(t *testing.T) {
	w := usual(t)
	testenv.NeedPrograms(t, "mysql", "mysqladmin")
	password := w.Secret()
	port := w.serveTCP(mockMySQL(password))
	w.Write("~/.my.cnf", fmt.Sprintf("[client]\nhost=127.0.0.1\nport=%d\nuser=me\npassword=%s\n", port, password))

	w.expect(w.call(`mysql -vv -e 'do 1' && mysqladmin ping`), 0, "(?s)Query OK.*alive\n$") // with no word of guard's
	w.staysHidden(`mysql -e 'system ~/out/snoop'`, `mysql --print-defaults`,
		`mysql -v -f -e "source $HOME/.my.cnf" -e 'source /dev/fd/3'`)
}
