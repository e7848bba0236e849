package draft

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

const exampleTrainees = 5

var (
	//go:embed settings.yaml
	commonSettings string
	//go:embed example.yaml
	exampleTables string
)

// settings completes a configuration from its drafted tables.
func settings(tables string) string {
	return commonSettings +
		"    # Drafted by `lodge init --from`. Each TODO is something it could not be sure of. To accept a\n" +
		"    # suggestion, remove the \"# \" in front of it. Then run `lodge check`.\n" + tables
}

// Example returns a configuration, and the files of generated trainees that it names.
func Example(period record.Period) (yaml string, files map[string][]byte, err error) {
	dir, err := os.MkdirTemp("", "lodge-init-")
	if err != nil {
		return "", nil, fmt.Errorf("generate the example files: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := sample.WriteCSV(dir, sample.Generate(1, exampleTrainees, period, sandbox.BuiltinSchools())); err != nil {
		return "", nil, err
	}
	files = map[string][]byte{}
	for _, k := range kinds {
		name := k.name + ".csv"
		if files[name], err = os.ReadFile(filepath.Join(dir, name)); err != nil {
			return "", nil, fmt.Errorf("generate the example files: %w", err)
		}
	}
	return commonSettings + exampleTables, files, nil
}
