package main

import "fmt"

// A growth holds results at the usual size and at ten times it, for work that has no baseline.
type growth struct {
	bench   *bench
	sizes   []int
	names   []string
	results map[string][]result
}

func (b *bench) newGrowth(sizes ...int) *growth {
	return &growth{bench: b, sizes: b.sizes(sizes...), results: map[string][]result{}}
}

// note keeps the slowest result that a name has at sizes[i].
func (g *growth) note(name string, i int, r result) {
	if g.results[name] == nil {
		g.names, g.results[name] = append(g.names, name), make([]result, len(g.sizes))
	}
	if r.took > g.results[name][i].took {
		g.results[name][i] = r
	}
}

func (g *growth) report() {
	for _, name := range g.names {
		g.bench.addGrowth(name, g.sizes, g.results[name])
	}
}

// addGrowth sets a result at the largest size beside the one at the smallest.
func (b *bench) addGrowth(name string, sizes []int, results []result) {
	last := len(sizes) - 1
	b.add(row{
		fmt.Sprintf("%s, %s", name, count(sizes[last])), results[last].String(), fmt.Sprintf("At %s: %s", count(sizes[0]), results[0]),
		fmt.Sprintf("%.1f times as long", float64(results[last].took)/float64(results[0].took)),
	})
}
