// Package draft holds what `lodge init --return ispp` writes.
package draft

import _ "embed"

// Username is the council of the example.
const Username = "Example_Council"

var (
	//go:embed example/lodge.yaml
	settings []byte
	//go:embed example/childcare.csv
	childcare []byte
	//go:embed example/services.csv
	services []byte
)

// Example returns a commented configuration, and the files of invented records that it names.
func Example() (yaml []byte, files map[string][]byte) {
	return settings, map[string][]byte{"childcare.csv": childcare, "services.csv": services}
}
