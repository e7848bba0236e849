package rules

import (
	"embed"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Each file holds what Register checks for one academic cycle but does not
// publish. DfE changes it yearly, so a new year is one new file. Its lines are:
//
//	initiatives: CODE...    those on offer; "veterans" is the one without a code
//	any fund code: GROUP... subjects that may be funded without fund code 7
//	ROUTE TYPE: GROUP...    subjects given a bursary, grant or scholarship on a route
//
// The groups are those of the subjects table. A cycle with no file offers nothing.
//
//go:embed cycles/*.txt
var cycleFiles embed.FS

const initiativeVeterans = "veterans"

type fundingType string

const (
	bursary     fundingType = "bursary"
	grant       fundingType = "grant"
	scholarship fundingType = "scholarship"
)

type funding struct {
	route string
	kind  fundingType
	group string
}

// cycleData is one cycle's file. The zero value offers nothing.
type cycleData struct {
	initiatives  []string
	anyFundCode  []string
	fundedRoutes []string
	funded       map[funding]bool
}

var cycles = sync.OnceValue(func() map[int]cycleData {
	all, err := readCycles(cycleFiles)
	if err != nil {
		panic(err)
	}
	return all
})

func readCycles(files fs.FS) (map[int]cycleData, error) {
	names, err := fs.Glob(files, "cycles/*.txt")
	if err != nil {
		return nil, fmt.Errorf("list cycle files: %w", err)
	}
	all := make(map[int]cycleData, len(names))
	for _, name := range names {
		year, err := strconv.Atoi(strings.TrimSuffix(path.Base(name), ".txt"))
		if err != nil {
			return nil, fmt.Errorf("read %s: the name must be the cycle's start year", name)
		}
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		if all[year], err = parseCycle(string(text)); err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
	}
	return all, nil
}

func parseCycle(text string) (cycleData, error) {
	data := cycleData{funded: map[funding]bool{}}
	for line := range contentLines(text) {
		key, rest, _ := strings.Cut(line, ":")
		words := strings.Fields(rest)
		if key == "initiatives" {
			data.initiatives = words
			continue
		}
		if i := slices.IndexFunc(words, isUnknownGroup); i >= 0 {
			return cycleData{}, fmt.Errorf("%s: %q is not a subject group", key, words[i])
		}
		if key == "any fund code" {
			data.anyFundCode = words
			continue
		}
		route, kind, _ := strings.Cut(key, " ")
		if _, ok := routes[route]; !ok || !slices.Contains([]fundingType{bursary, grant, scholarship}, fundingType(kind)) {
			return cycleData{}, fmt.Errorf("%q is not a route and a funding type", key)
		}
		data.fundedRoutes = append(data.fundedRoutes, route)
		for _, group := range words {
			data.funded[funding{route, fundingType(kind), group}] = true
		}
	}
	return data, nil
}

func isUnknownGroup(group string) bool {
	for _, s := range subjects {
		if s.group == group {
			return false
		}
	}
	return true
}

// contentLines skips blank lines and # comments.
func contentLines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			if line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}
