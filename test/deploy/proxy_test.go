package deploy

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// serviceProxy takes the place of kube-proxy and cluster DNS. It listens on every cluster IP, and lists the Services in each Pod's /etc/hosts.
type serviceProxy struct {
	t       *testing.T
	objects client.Reader

	mu sync.Mutex
	// nodeAliases are more names that lead to the node.
	nodeAliases []string
}

func (c *cluster) startServiceProxy() {
	g, ctx := NewWithT(c.t), c.t.Context()
	objects, err := cache.New(c.Config, cache.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	c.serviceProxy = &serviceProxy{t: c.t, objects: objects}
	var running sync.WaitGroup
	c.t.Cleanup(running.Wait)
	running.Go(func() { _ = objects.Start(ctx) }) // it fails only if it was started before
	running.Go(func() {
		listeners := map[string]net.Listener{}
		wait.UntilWithContext(ctx, func(ctx context.Context) { c.sync(ctx, listeners) }, 100*time.Millisecond)
		for _, listener := range listeners {
			listener.Close()
		}
	})
}

// resolveToNode lets Pods reach by this name what the test serves on nodeIP. A Go program notices within five seconds.
func (p *serviceProxy) resolveToNode(names ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.nodeAliases = append(p.nodeAliases, names...)
}

func (p *serviceProxy) sync(ctx context.Context, listeners map[string]net.Listener) {
	services := &corev1.ServiceList{}
	if p.objects.List(ctx, services) != nil {
		return
	}
	var hosts []string
	stale := maps.Clone(listeners)
	for _, service := range services.Items {
		ip := service.Spec.ClusterIP
		if ip == apiServerIP || net.ParseIP(ip) == nil {
			continue
		}
		hosts = append(hosts, fmt.Sprintf("%s %s.%s.svc %[2]s.%[3]s.svc.cluster.local\n", ip, service.Name, service.Namespace))
		for _, port := range service.Spec.Ports {
			address := hostPort(ip, port.Port)
			delete(stale, address)
			if listeners[address] != nil {
				continue
			}
			listener, err := forward(address, func() []string { return p.endpoints(address) })
			if err != nil {
				p.t.Error(err)
				return
			}
			listeners[address] = listener
		}
	}
	for address, listener := range stale {
		listener.Close()
		delete(listeners, address)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range p.nodeAliases {
		hosts = append(hosts, nodeIP+" "+name+"\n")
	}
	slices.Sort(hosts)
	addToHostsFiles(hosts)
}

// addToHostsFiles replaces the lines that follow the kubelet's own. Errors are ignored, because Pods come and go and the next call tries again.
func addToHostsFiles(lines []string) {
	const heading = "# Services\n"
	paths, _ := filepath.Glob("/var/lib/kubelet/pods/*/etc-hosts")
	for _, path := range paths {
		current, _ := os.ReadFile(path)
		own, _, _ := bytes.Cut(current, []byte(heading))
		wanted := append(slices.Clone(own), heading...)
		for _, line := range lines {
			wanted = append(wanted, line...)
		}
		if len(own) == 0 || bytes.Equal(current, wanted) {
			continue
		}
		// The file is mounted, so it cannot be replaced, and a reader must never find it empty.
		if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			_, _ = file.Write(wanted)
			_ = file.Truncate(int64(len(wanted)))
			file.Close()
		}
	}
}

// endpoints returns the addresses of the ready Pods behind a cluster IP and port.
func (p *serviceProxy) endpoints(address string) []string {
	services, endpointSlices := &corev1.ServiceList{}, &discoveryv1.EndpointSliceList{}
	if p.objects.List(p.t.Context(), services) != nil || p.objects.List(p.t.Context(), endpointSlices) != nil {
		return nil
	}
	var addresses []string
	for _, service := range services.Items {
		index := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return hostPort(service.Spec.ClusterIP, port.Port) == address })
		for _, slice := range endpointSlices.Items {
			if index >= 0 && slice.Namespace == service.Namespace && slice.Labels[discoveryv1.LabelServiceName] == service.Name {
				addresses = append(addresses, readyAddresses(slice, service.Spec.Ports[index].Name)...)
			}
		}
	}
	return addresses
}

func readyAddresses(slice discoveryv1.EndpointSlice, portName string) []string {
	var addresses []string
	for _, port := range slice.Ports {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(port.Name, "") == portName && ptr.Deref(endpoint.Conditions.Ready, true) {
				addresses = append(addresses, hostPort(endpoint.Addresses[0], *port.Port))
			}
		}
	}
	return addresses
}

func hostPort(ip string, port int32) string { return net.JoinHostPort(ip, strconv.Itoa(int(port))) }

// forward connects each caller of an address to one of the backends.
func forward(address string, backends func() []string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go connect(caller, backends())
		}
	}()
	return listener, nil
}

// connect tries the backends in random order, because the kubelet takes a moment to report one that was killed.
func connect(caller net.Conn, backends []string) {
	defer caller.Close()
	for _, i := range rand.Perm(len(backends)) {
		backend, err := net.DialTimeout("tcp", backends[i], 5*time.Second)
		if err != nil {
			continue
		}
		go func() {
			_, _ = io.Copy(backend, caller)
			backend.Close()
		}()
		_, _ = io.Copy(caller, backend)
		return
	}
}
