package embedded

import (
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// DialOptions go in the ConnectionOptions of a client of the embedded Temporal.
// They make its calls wait out a restart. Without them the calls fail, and the
// SDK backs off for up to ten seconds after the server is back.
func DialOptions() []grpc.DialOption {
	const redial = 50 * time.Millisecond
	return []grpc.DialOption{
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: redial, Multiplier: 1, MaxDelay: redial},
			MinConnectTimeout: 20 * time.Second,
		}),
	}
}
