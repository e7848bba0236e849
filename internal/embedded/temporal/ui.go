package temporal

import (
	"context"
	"fmt"
	"net"

	ui "github.com/temporalio/ui-server/v2/server"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	uioptions "github.com/temporalio/ui-server/v2/server/server_options"

	"github.com/lodge/lodge/internal/embedded/loopback"
)

// StartUI serves Temporal's web UI on port, opening at namespace. The UI ends
// the process if it cannot listen there.
func (s *Server) StartUI(ctx context.Context, port int, namespace string) error {
	pages := ui.NewServer(uioptions.WithConfigProvider(&uiconfig.Config{
		TemporalGRPCAddress: loopback.Address(s.config.Port),
		Host:                loopback.Host,
		Port:                port,
		EnableUI:            true,
		DefaultNamespace:    namespace,
		HideLogs:            true,
		// Either would contact a host that Lodge's settings do not name.
		DisableNewsFetch:   true,
		NotifyOnNewVersion: false,
		// Safari keeps no secure cookie from plain HTTP, and signals need the CSRF one.
		CORS: uiconfig.CORS{CookieInsecure: true},
	}))
	go func() { _ = pages.Start() }() // it reports failure only by exiting
	err := retry(ctx, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", loopback.Address(port))
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err != nil {
		return fmt.Errorf("start Temporal's UI: %w", err)
	}
	return nil
}
