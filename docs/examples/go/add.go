// Command add is a writer in Go. It gives lines of input to hllguard's add script, so it can share a
// key with the module, the packages and `hllguard add`.
//
//	go run add.go tokens.go [-canon FORM] [-scope NAME -window SECONDS] \
//		add.lua URL KEY KEY_FILE [PREVIOUS...] <elements
//
// The options and the masters are those of a version 2 policy, for a counter that has no witness or
// archive. A master is a key file or "plain", and PREVIOUS is "plain" unless it is given.
package main

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"

	"github.com/gomodule/redigo/redis"
)

var hasHashTag = regexp.MustCompile(`^[^{]*\{[^}]+\}`).MatchString

// Counter is what a policy says of some keys.
type Counter struct {
	canon, scope string
	window       int
	masters      []*Master // key_file, and then at least one of previous
}

// birth returns the mark of a sketch that begins under that master.
func (counter *Counter) birth(master *Master) string {
	if master == nil {
		return "000000"
	}
	if counter.scope != "" {
		_, mark := master.scopeMarks(counter.canon, counter.scope)
		return mark
	}
	var life [2]byte
	must(rand.Read(life[:]))
	return master.lifeMark(counter.canon, binary.BigEndian.Uint16(life[:]))
}

// Arguments returns what follows the script in EVAL. It offers a column for each mark that the key
// may have, and the script chooses.
func (counter *Counter) Arguments(key string, elements [][]byte) redis.Args {
	canon, scope := counter.canon, counter.scope
	if scope == "" {
		scope = key
	}
	plan := fmt.Sprintf("key 0 %s plain=1", counter.birth(counter.masters[0]))
	columns := [][][]byte{elements}
	for _, master := range counter.masters {
		if master == nil {
			continue
		}
		columns = append(columns, master.tokens(canon, scope, elements), master.tokens(canon, "<life>", elements))
		first, second := master.scopeMarks(canon, scope)
		plan += fmt.Sprintf(" %s=%d %s=%[2]d", first, len(columns)-1, second)
		plan += fmt.Sprintf(" life:%d:%d:%d:%d=%d", master.b%4, master.a, master.b, forms[canon], len(columns))
	}

	args := redis.Args{1, key, plan}
	if counter.scope != "" {
		bridge := "hllguard:bridge{" + key + "}#"
		if hasHashTag(key) {
			bridge = "hllguard:bridge:" + key + "#"
		}
		birth := counter.birth(counter.masters[1])
		if birth == counter.birth(counter.masters[0]) {
			birth = "none"
		}
		args = redis.Args{2, key, bridge, plan, fmt.Sprintf("bridge %d %s", counter.window, birth)}
	}
	args = args.Add(len(elements))
	for _, column := range columns {
		args = args.AddFlat(column)
	}
	return args
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var counter Counter
	flag.StringVar(&counter.canon, "canon", "none", "the canonical form")
	flag.StringVar(&counter.scope, "scope", "", "the key's scope; without it, each life has its own")
	flag.IntVar(&counter.window, "window", 0, "how far back unions reach, in seconds; needed with -scope")
	flag.Parse()
	args := flag.Args()
	if _, known := forms[counter.canon]; !known || len(args) < 4 || counter.scope != "" && counter.window <= 0 {
		log.Fatal("usage: add [-canon FORM] [-scope NAME -window SECONDS] add.lua URL KEY KEY_FILE [PREVIOUS...]")
	}
	if len(args) == 4 {
		args = append(args, "plain")
	}
	for _, path := range args[3:] {
		counter.masters = append(counter.masters, must(ReadMaster(path)))
	}
	// Do sends EVALSHA, and then the text if the server lacks it. In a transaction, use Send.
	script := redis.NewScript(-1, string(must(os.ReadFile(args[0]))))
	server := must(redis.DialURL(args[1]))
	defer server.Close()

	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if len(lines.Bytes()) > 0 {
			must(script.Do(server, counter.Arguments(args[2], [][]byte{lines.Bytes()})...))
		}
	}
	must(0, lines.Err())
}
