// Package loopback chooses ports for servers that listen on this machine only.
package loopback

import (
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
)

// Host is the only address the embedded servers listen on.
const Host = "127.0.0.1"

// Ports come from below the range the kernel gives to outgoing connections, so
// that none takes a server's port while it restarts. Temporal also needs them
// to fit the smallint in its membership table.
const (
	portFirst = 15000
	portLast  = 32767
)

// Address returns the host:port form of a port.
func Address(port int) string {
	return net.JoinHostPort(Host, strconv.Itoa(port))
}

// IsFree reports whether a server could listen on port now.
func IsFree(port int) bool {
	listener, err := net.Listen("tcp", Address(port))
	return err == nil && listener.Close() == nil
}

// FreePort returns a port that nothing listens on and that is not in avoid.
func FreePort(avoid ...int) (int, error) {
	for range 200 {
		port := portFirst + rand.IntN(portLast-portFirst+1)
		if !slices.Contains(avoid, port) && IsFree(port) {
			return port, nil
		}
	}
	return 0, fmt.Errorf("find a port: none between %d and %d is free on %s", portFirst, portLast, Host)
}
