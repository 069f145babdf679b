package toolcall

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/shell"
	"guard/internal/words"
)

// safeSSHOptions lists what is allowed and not what is refused, because new versions add ways to run commands.
const safeSSHOptions words.List = "addressfamily batchmode bindaddress certificatefile checkhostip ciphers " +
	"clearallforwardings compression connectionattempts connecttimeout controlmaster controlpath controlpersist " +
	"dynamicforward escapechar exitonforwardfailure forwardagent forwardx11 globalknownhostsfile " +
	"gssapiauthentication hashknownhosts hostkeyalgorithms hostkeyalias identitiesonly ipqos " +
	"kbdinteractiveauthentication kexalgorithms localforward loglevel macs numberofpasswordprompts " +
	"passwordauthentication port preferredauthentications pubkeyacceptedalgorithms pubkeyacceptedkeytypes " +
	"pubkeyauthentication remotecommand remoteforward requesttty sendenv serveralivecountmax " +
	"serveraliveinterval sessiontype setenv stricthostkeychecking tcpkeepalive updatehostkeys"

// hasShellSyntax reports whether a shell would take a host or user name for more than one plain word.
// ssh puts both, as %h and %r, into the ProxyCommand of the user's config. See TOKENS in ssh_config(5).
func hasShellSyntax(name string) bool { return strings.ContainsAny(name, "`$;&|<>(){}'\"\\ \t\n") }

// sshFlag checks the flags of ssh that are safe with some values only.
func (v Vetter) sshFlag(f shell.Flag) error {
	switch f.Name {
	case "-o":
		option, value := sshOption(f.Value.Text)
		if !isSafeSSHOption(option, value) && !v.isUsersProxy(option, value) {
			return fmt.Errorf("it was given -o %s", option)
		}
	case "-l", "-J":
		if hasShellSyntax(f.Value.Text) {
			return fmt.Errorf("it was given %s", f.Name)
		}
	}
	return nil
}

func checkSSHHost(operands []string) error {
	if len(operands) > 0 && hasShellSyntax(operands[0]) {
		return errors.New("its host name is not plain")
	}
	return nil
}

// withoutRemoteCommand drops the arguments after the host, whose paths are those of the other machine.
func withoutRemoteCommand(args, operands []string) []string {
	return args[:len(args)-max(len(operands)-1, 0)]
}

// sshOption splits the value of -o into the option's name, in lower case, and its value.
func sshOption(s string) (option, value string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexAny(s, "= \t"); i >= 0 {
		return strings.ToLower(s[:i]), strings.Trim(s[i:], "= \t\"")
	}
	return strings.ToLower(s), ""
}

func isSafeSSHOption(option, value string) bool {
	switch option {
	case "user", "hostname", "proxyjump":
		return !hasShellSyntax(value)
	case "permitlocalcommand", "proxycommand":
		return value == "no" || value == "none"
	case "userknownhostsfile":
		// ssh writes to this file, so it must not be ssh's own config or a key.
		isKnownHosts := strings.Contains(filepath.Base(value), "known_hosts")
		return value == os.DevNull || isKnownHosts || !strings.Contains(value, ".ssh")
	}
	return safeSSHOptions.Has(option)
}

// isUsersProxy reports whether an option is the ProxyCommand in the GIT_SSH_COMMAND that guard was started with.
// An agent's own sandbox sets that variable, to reach the network through its proxy.
func (v Vetter) isUsersProxy(option, value string) bool {
	if option != "proxycommand" {
		return false
	}
	line, _ := v.LookupEnv("GIT_SSH_COMMAND")
	commands := shell.Analyze(line, shell.Options{}).Commands
	return len(commands) > 0 && slices.ContainsFunc(commands[0].Args, func(w shell.Word) bool {
		usersOption, usersValue := sshOption(strings.TrimPrefix(w.Text, "-o"))
		return usersOption == option && usersValue == value
	})
}
