// Command tokens makes hllguard's version 1 tokens in Go.
//
//	go run tokens.go KEYFILE SCOPE CANON [URL REDISKEY] < elements
//
// It prints a token a line or, given a server, adds them with PFADD.
package main

import (
	"bufio"
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"net/netip"
	"os"
	"regexp"
	"strings"

	"github.com/dchest/siphash"
	"github.com/gomodule/redigo/redis"
)

const uuid = `([0-9a-f]{32}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`

var (
	uuidPattern = regexp.MustCompile(`^(?:(?:urn:uuid:)?` + uuid + `|\{` + uuid + `\})$`)
	keyPattern  = regexp.MustCompile(`(?m)^\x{feff}?hllguard-key-v1 (siphash24|hmac-sha256) ([0-9a-fA-F]{64})\s*$`)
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

func canonical(canon string, element []byte) ([]byte, error) {
	switch canon {
	case "none":
		return element, nil
	case "fold":
		return lowerASCII(bytes.Trim(element, " \t")), nil
	case "uuid":
		if match := uuidPattern.FindStringSubmatch(string(lowerASCII(element))); match != nil {
			return hex.DecodeString(strings.ReplaceAll(match[1]+match[2], "-", ""))
		}
	case "ip", "ip64":
		if address, err := netip.ParseAddr(string(element)); err == nil && address.Zone() == "" {
			form := address.Unmap().AsSlice()
			if canon == "ip64" && len(form) == 16 {
				form = form[:8]
			}
			return form, nil
		}
	}
	return nil, fmt.Errorf("%q does not parse under %s", element, canon)
}

func hmacSHA256(key, message []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(message)
	return mac.Sum(nil)
}

// Scope holds the secret of one counter and period. Make it once, and keep it.
type Scope struct {
	prf, canon string
	subkey     []byte
}

// OpenScope derives a Scope from a key file.
func OpenScope(keyFile, name, canon string) (*Scope, error) {
	text, err := os.ReadFile(keyFile)
	if err != nil {
		return nil, err
	}
	key := keyPattern.FindStringSubmatch(string(text))
	if key == nil || name == "" {
		return nil, errors.New("a version 1 key file and a scope are needed")
	}
	master, err := hex.DecodeString(key[2])
	label := strings.Join([]string{"hllguard-v1", key[1], canon, "token", name}, "\x00")
	return &Scope{key[1], canon, hmacSHA256(master, []byte(label))}, err
}

// Token is what to give PFADD in place of the element.
func (scope *Scope) Token(element []byte) (string, error) {
	form, err := canonical(scope.canon, element)
	if err != nil {
		return "", err
	}
	if scope.prf == "hmac-sha256" {
		return hex.EncodeToString(hmacSHA256(scope.subkey, form)[:8]), nil
	}
	hash := siphash.New(scope.subkey[:16])
	hash.Write(form)
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) != 4 && len(os.Args) != 6 {
		log.Fatal("usage: tokens KEYFILE SCOPE CANON [URL REDISKEY] < elements")
	}
	scope := must(OpenScope(os.Args[1], os.Args[2], os.Args[3]))
	emit := func(token string) { fmt.Println(token) }
	if len(os.Args) == 6 {
		server := must(redis.DialURL(os.Args[4]))
		defer server.Close()
		emit = func(token string) { must(server.Do("PFADD", os.Args[5], token)) }
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if len(lines.Bytes()) > 0 {
			emit(must(scope.Token(lines.Bytes())))
		}
	}
	must(0, lines.Err())
}
