package embedded

import (
	"encoding/json"

	"github.com/lodge/lodge/internal/embedded/loopback"
)

// uiPortPreferred is where users of Temporal's own development server look.
const uiPortPreferred = 8233

// ports outlive the host, so that its successor is found at the addresses
// which running commands already have. A port is 0 until first needed.
type ports struct {
	Postgres int `json:"postgres"`
	Temporal int `json:"temporal"`
	UI       int `json:"ui"`
}

// readPorts treats a missing or damaged record as an empty one: any free ports will do.
func (d directory) readPorts() ports {
	var recorded ports
	if text, err := d.ReadFile(portsFile); err != nil || json.Unmarshal(text, &recorded) != nil {
		return ports{}
	}
	return recorded
}

func (d directory) writePorts(chosen ports) error {
	if chosen == d.readPorts() {
		return nil
	}
	text, err := json.Marshal(chosen)
	if err != nil {
		return err
	}
	return d.replace(portsFile, text)
}

// firstFree returns the first of the preferred ports that is free, or else any that is.
func (p ports) firstFree(preferred ...int) (int, error) {
	for _, port := range preferred {
		if port != 0 && loopback.IsFree(port) {
			return port, nil
		}
	}
	return loopback.FreePort(p.Postgres, p.Temporal, p.UI)
}
