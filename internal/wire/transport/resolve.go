package transport

import (
	"context"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
)

var resolveRule = regexp.MustCompile(`^([^:\s]+):(\d+):(\[[^\]]+\]|[^:\s]+):(\d+)$`)

// Resolver returns a dialer that follows rules of the form HOST:PORT:ADDR:PORT, or nil if there are none.
// The certificate is still verified against HOST.
func Resolver(rules []string) (DialFunc, error) {
	if len(rules) == 0 {
		return nil, nil
	}
	redirects := map[string]string{}
	for _, rule := range rules {
		parts := resolveRule.FindStringSubmatch(rule)
		if parts == nil || !isPort(parts[2]) || !isPort(parts[4]) {
			return nil, fmt.Errorf("--resolve %q is not HOST:PORT:ADDR:PORT, such as ext.ns.svc:443:127.0.0.1:9443", rule)
		}
		redirects[strings.ToLower(parts[1])+":"+parts[2]] = parts[3] + ":" + parts[4]
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if to, ok := redirects[strings.ToLower(address)]; ok {
			address = to
		}
		return (&net.Dialer{}).DialContext(ctx, network, address)
	}, nil
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}
