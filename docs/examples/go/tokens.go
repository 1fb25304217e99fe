// Canonical forms, key files, tokens and marks, as docs/formats.md specifies them.

package main

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"net/netip"
	"os"
	"regexp"
	"strings"

	"github.com/dchest/siphash"
)

const uuid = `([0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`

var (
	uuidPattern = regexp.MustCompile(`^(?:(?:urn:uuid:)?` + uuid + `|\{` + uuid + `\})$`)
	keyPattern  = regexp.MustCompile(`(?m)^\x{feff}?hllguard-key-v1 (siphash24|hmac-sha256) ([0-9a-fA-F]{64})\s*$`)
	portPattern = regexp.MustCompile(`(?s)^(.*\]|[^.]*\..*):[0-9]{1,5}$`)
	zonePattern = regexp.MustCompile(`%[\w.-]+$`)
	nat64       = netip.MustParsePrefix("64:ff9b::/96")
	teredo      = netip.MustParsePrefix("2001::/32")

	// The canonical forms' numbers, which go into a life's mark.
	forms = map[string]uint32{"none": 0, "ip": 1, "ip64": 2, "uuid": 3, "fold": 4, "ip64-nat": 5}
)

// lowerASCII differs from bytes.ToLower, which folds other alphabets too.
func lowerASCII(element []byte) []byte {
	lower := append([]byte{}, element...)
	for i, character := range lower {
		if 'A' <= character && character <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return lower
}

// parseAddress takes off a port, then brackets, then a zone.
func parseAddress(text string) (netip.Addr, bool) {
	if match := portPattern.FindStringSubmatch(text); match != nil {
		text = match[1]
	}
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	address, err := netip.ParseAddr(zonePattern.ReplaceAllString(text, ""))
	return address.Unmap(), err == nil && address.Zone() == ""
}

// canonical returns the element itself if it does not parse.
func canonical(canon string, element []byte) []byte {
	switch canon {
	case "fold":
		return lowerASCII(bytes.Trim(element, " \t"))
	case "uuid":
		if match := uuidPattern.FindStringSubmatch(string(lowerASCII(element))); match != nil {
			return must(hex.DecodeString(strings.ReplaceAll(match[1]+match[2], "-", "")))
		}
	case "ip", "ip64", "ip64-nat":
		address, parses := parseAddress(string(element))
		form := address.AsSlice()
		switch {
		case !parses:
			return element
		case canon == "ip" || address.Is4():
			return form
		case nat64.Contains(address):
			return form[12:]
		case teredo.Contains(address):
			return []byte{^form[12], ^form[13], ^form[14], ^form[15]}
		}
		return form[:8]
	}
	return element
}

func hmacSHA256(key, message []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(message)
	return mac.Sum(nil)
}

// Master is a master key. A nil *Master stands for a policy's "plain".
type Master struct {
	prf    string
	secret []byte
	a, b   uint32 // the halves of its fingerprint, which is public
}

// ReadMaster reads a key file.
func ReadMaster(path string) (*Master, error) {
	if path == "plain" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key := keyPattern.FindStringSubmatch(string(text))
	if key == nil {
		return nil, fmt.Errorf("%s is not a key file", path)
	}
	master := &Master{prf: key[1], secret: must(hex.DecodeString(key[2]))}
	fingerprint := master.derive("id", "none", "hllguard-module")
	master.a, master.b = binary.BigEndian.Uint32(fingerprint), binary.BigEndian.Uint32(fingerprint[4:])
	return master, nil
}

func (master *Master) derive(purpose, canon, scope string) []byte {
	label := strings.Join([]string{"hllguard-v1", master.prf, canon, purpose, scope}, "\x00")
	return hmacSHA256(master.secret, []byte(label))
}

// scopeMarks returns a scope's mark as policies of versions 1 and 2 spell it.
func (master *Master) scopeMarks(canon, scope string) (string, string) {
	spell := func(mark uint32) string {
		if mark == 0 {
			mark = 1
		}
		return fmt.Sprintf("%06x", mark)
	}
	mark := binary.BigEndian.Uint32(master.derive("id", canon, scope)) >> 8
	return spell(mark), spell(mark % (1 << 23))
}

func (master *Master) lifeMark(canon string, life uint16) string {
	check := ((master.a*uint32(life)+master.b)>>27 + forms[canon]) % 32
	return fmt.Sprintf("%06x", 1<<23|master.b%4<<21|check<<16|uint32(life))
}

func (master *Master) tokens(canon, scope string, elements [][]byte) (tokens [][]byte) {
	subkey := master.derive("token", canon, scope)
	for _, element := range elements {
		var digest hash.Hash = siphash.New(subkey[:16])
		if master.prf == "hmac-sha256" {
			digest = hmac.New(sha256.New, subkey)
		}
		digest.Write(canonical(canon, element))
		tokens = append(tokens, []byte(hex.EncodeToString(digest.Sum(nil)[:8])))
	}
	return tokens
}
