package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/lodge/lodge/internal/ispp/sample"
)

// council times a council's runs from a folder of documents, to an aggregator on the same machine.
func council(b *bench) {
	g := b.newGrowth(2_000, 20_000)
	for i, n := range g.sizes {
		server, f := b.newFolder(), b.newFolder()
		f.write("ispp.password", string(server.run("ispp", "source", "add", "Bench").output))
		address := server.serve("Aggregator:", "ispp", "serve", "--listen", "127.0.0.1:0")
		f.write("lodge.yaml", fmt.Sprintf("ispp: {url: %q, username: Bench, source: {documents: records}}\n", address))
		must(os.Mkdir(filepath.Join(f.dir, "records"), 0o700))
		generator := sample.New(b.seed, nil)
		for j := range n {
			f.write(fmt.Sprintf("records/%d.xml", j), string(generator.Document(j).XML()))
		}
		f.run("check") // makes the cluster
		first := f.run("run", "--json")
		sent := first.report().Requests.Write
		check(sent >= n, "%d of %d records were uploaded", sent, n)
		g.note("A council's first run", i, first)
		g.note("A council's unchanged run", i, b.median(func() result { return f.run("run") }))
		b.cleanUp()
	}
	g.report()
}
