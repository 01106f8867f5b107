// Package cluster is what a factory needs of an external NATS cluster beyond
// the journal: a way in, a lease for its Router, and a store for files.
// NATS does the replication and the consensus.
package cluster

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	dialTimeout = 2 * time.Second
	// A server that has missed two pings is given up for another.
	pingInterval = 2 * time.Second
)

var factoryName = regexp.MustCompile(`^[\w-]{1,64}$`)

// CheckName refuses a factory's name that cannot be part of a subject or a stream's name.
func CheckName(name string) error {
	if !factoryName.MatchString(name) {
		return fmt.Errorf("the factory's name %q must be 1 to 64 ASCII letters, digits, - and _", name)
	}
	return nil
}

// Dialer returns a function that connects to one of the servers. The
// connection is not made again when it is lost: its user starts afresh.
func Dialer(urls string, options []nats.Option) func(...nats.Option) (*nats.Conn, error) {
	return func(more ...nats.Option) (*nats.Conn, error) {
		own := []nats.Option{nats.Name("ralph-factory"), nats.Timeout(dialTimeout), nats.PingInterval(pingInterval), nats.NoReconnect()}
		conn, err := nats.Connect(urls, slices.Concat(own, options, more)...)
		if err != nil {
			return nil, fmt.Errorf("cannot connect to NATS at %s: %w", Public(urls), err)
		}
		return conn, nil
	}
}

// Public returns URLs without their credentials.
func Public(urls string) string {
	parts := strings.Split(urls, ",")
	for i, part := range parts {
		if at := strings.LastIndexByte(part, '@'); at >= 0 {
			scheme, _, found := strings.Cut(part, "://")
			parts[i] = part[at+1:]
			if found {
				parts[i] = scheme + "://" + parts[i]
			}
		}
	}
	return strings.Join(parts, ",")
}

// Private returns an environment without the variables that lead into a cluster.
func Private(env []string) []string {
	ways := []string{"URL", "USER", "PASSWORD", "TOKEN", "CREDS", "NKEY", "JWT", "SEED", "CERT", "KEY", "CA", "CONTEXT"}
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		way, isNATS := strings.CutPrefix(name, "NATS_")
		return strings.HasPrefix(name, "RALPH_NATS_") || isNATS && slices.Contains(ways, way)
	})
}

// Replicas returns how many copies of its data a factory keeps there.
func Replicas(conn *nats.Conn) int {
	if conn.ConnectedClusterName() == "" {
		return 1
	}
	return 3
}

// Absent reports whether err says that a stream, or what is kept in one, does not exist.
func Absent(err error) bool {
	return slices.ContainsFunc([]error{
		jetstream.ErrStreamNotFound, jetstream.ErrBucketNotFound, jetstream.ErrKeyNotFound, jetstream.ErrObjectNotFound,
	}, func(absent error) bool { return errors.Is(err, absent) })
}

// Full reports whether err says that the servers have no room left.
func Full(err error) bool {
	const insufficientResources, accountResources, storageResources = 10023, 10002, 10047
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains([]jetstream.ErrorCode{insufficientResources, accountResources, storageResources}, refusal.ErrorCode)
}
