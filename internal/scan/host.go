package scan

import (
	"slices"
	"strings"
	"unicode"

	"guard/internal/words"
)

// genericHosts say nothing about whose computer it is, with or without a number after them.
const genericHosts words.List = "localhost localdomain local " +
	"ubuntu debian fedora centos rocky alpine arch archlinux manjaro nixos kali linux mint pop-os raspberrypi " +
	"mac macbook macbook-pro macbook-air imac mac-mini mac-studio " +
	"pc desktop laptop computer workstation server host home " +
	"docker docker-desktop container devcontainer codespace codespaces vagrant vm wsl sandbox " +
	"runner runsc buildkitsandbox build builder ci dev test"

// namesHost reports whether a person's name or address gives the host name away.
// A host that is called what its owner or their mail domain is called does not count.
func namesHost(name, email, host string) bool {
	label, _, _ := strings.Cut(strings.ToLower(host), ".")
	if label == "" || genericHosts.Has(strings.TrimRight(label, "0123456789-")) {
		return false
	}
	return hostInAddress(strings.ToLower(email), label) || hostInName(strings.ToLower(name), label)
}

// hostInAddress reports whether email looks like the one that git makes up when user.email is not set:
// the host's label, and whatever the network puts after it.
func hostInAddress(email, label string) bool {
	const (
		privateEndings words.List = "local localdomain localhost lan home internal intranet private (none)"
		publicSeconds  words.List = "co com org net ac edu gov noreply" // as in atlas.co.uk
	)
	_, domain, _ := strings.Cut(email, "@")
	labels := strings.Split(domain, ".")
	if labels[0] != label {
		return false
	}
	isSubdomain := len(labels) > 2 && !publicSeconds.Has(labels[1])
	return len(labels) == 1 || privateEndings.Has(labels[len(labels)-1]) || isSubdomain
}

// hostInName reports whether a name has the host's label as a word that cannot be the person's own,
// as in "jane@atlas" or "Jane (ws-4711)".
func hostInName(name, label string) bool {
	endsWord := func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	parts := strings.FieldsFunc(name, endsWord)
	if !slices.Contains(parts, label) {
		return false
	}
	return strings.Contains(name, "@"+label) || len(parts) > 1 && strings.ContainsAny(label, "-0123456789")
}
