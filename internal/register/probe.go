package register

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lodge/lodge/internal/engine"
)

// Probe implements engine.Session. One request tests both, since Register checks the token before the version.
func (s *session) Probe(ctx context.Context) engine.Probe {
	r, err := s.get(ctx, "/info", nil)
	if stop := (*engine.Stop)(nil); errors.As(err, &stop) && stop.Code == CodeUnauthorized {
		return engine.Probe{TokenErr: err}
	}
	if err != nil {
		return engine.Probe{VersionErr: err}
	}
	var info struct {
		Version struct{ Requested, Latest string }
	}
	if err := json.Unmarshal(r.body, &info); err != nil || info.Version.Requested == "" {
		return engine.Probe{VersionErr: s.unreadable(r, err)}
	}
	version := fmt.Sprintf("%s serves %s", s.base, info.Version.Requested)
	if info.Version.Latest != info.Version.Requested {
		version += fmt.Sprintf(", but the latest is %s: ask DfE when this one ends", info.Version.Latest)
	}
	return engine.Probe{Version: version}
}
