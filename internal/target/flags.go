// Package target finds the extension that a command line names, and calls it through the real client.
package target

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/certs"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/transport"
)

// Help explains TARGET, for a command's long description.
const Help = `TARGET is --url URL --ca-file FILE, or -f extensionconfig.yaml, or --extension NAME from the current
cluster. To reach a Service from outside, run kubectl port-forward and add --resolve.`

// apiTimeout keeps a cluster that is down from hanging a command.
const apiTimeout = 30 * time.Second

// Connection holds the flags that say how to reach an extension, whichever it is.
type Connection struct {
	caFiles, resolve, settings []string
	certFile, keyFile          string
}

// AddConnectionFlags adds them to cmd.
func AddConnectionFlags(cmd *cobra.Command) *Connection {
	c, flags := &Connection{}, cmd.Flags()
	flags.StringArrayVar(&c.caFiles, "ca-file", nil, "PEM `file` with the CA of the extension's certificate, in place of any caBundle; repeatable (default: the system's roots)")
	flags.StringArrayVar(&c.resolve, "resolve", nil, "Connect to ADDR:PORT in place of HOST:PORT, given as `HOST:PORT:ADDR:PORT`; repeatable")
	flags.StringVar(&c.certFile, "client-cert-file", "", "PEM `file` with a client certificate, for mutual TLS")
	flags.StringVar(&c.keyFile, "client-key-file", "", "PEM `file` with its key")
	cmd.MarkFlagsRequiredTogether("client-cert-file", "client-key-file")
	return c
}

// AddSettingFlag adds --setting, for commands that call handlers.
func (c *Connection) AddSettingFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&c.settings, "setting", nil, "`KEY=VALUE` to send among the settings, over any other value; repeatable")
}

// Flags holds TARGET.
type Flags struct {
	*Connection
	url, file, extension string
	kubeconfig           *cli.Kubeconfig
}

// AddFlags adds TARGET to cmd.
func AddFlags(cmd *cobra.Command) *Flags {
	f, flags := &Flags{Connection: AddConnectionFlags(cmd), kubeconfig: cli.AddKubeconfigFlags(cmd)}, cmd.Flags()
	flags.StringVar(&f.url, "url", "", "Address of the extension, such as https://127.0.0.1:9443")
	flags.StringVarP(&f.file, "filename", "f", "", "YAML or JSON `file` that holds the extension's ExtensionConfig; - for standard input")
	flags.StringVar(&f.extension, "extension", "", "`Name` of an ExtensionConfig in the current cluster")
	_ = cmd.RegisterFlagCompletionFunc("url", cobra.NoFileCompletions)
	_ = cmd.RegisterFlagCompletionFunc("extension", f.completeExtension)
	return f
}

// Open returns the extension, without contacting it.
func (f *Flags) Open(cmd *cobra.Command) (*Target, error) {
	var config *runtimev1.ExtensionConfig
	var err error
	switch stdin := cmd.InOrStdin(); {
	case f.url != "" && f.file == "" && f.extension == "":
		return f.OpenURL(f.url, stdin)
	case f.url == "" && f.file != "" && f.extension == "":
		config, err = inputfile.ExtensionConfig(f.file, stdin)
	case f.url == "" && f.file == "" && f.extension != "":
		config, err = f.get(cmd.Context())
	default:
		err = cli.Usagef("name the extension with exactly one of --url URL, -f FILE and --extension NAME")
	}
	if err != nil {
		return nil, err
	}
	return f.open(config, cmd.InOrStdin())
}

// OpenURL returns the extension at an address, without contacting it.
func (c *Connection) OpenURL(url string, stdin io.Reader) (*Target, error) {
	config := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: "extension"}}
	config.Spec.ClientConfig.URL = url
	return c.open(config, stdin)
}

func (c *Connection) open(config *runtimev1.ExtensionConfig, stdin io.Reader) (*Target, error) {
	t := &Target{Config: config, settings: map[string]string{}}
	if err := c.trust(config, stdin); err != nil {
		return nil, err
	}
	for _, setting := range c.settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok || key == "" {
			return nil, cli.Usagef("--setting %q is not KEY=VALUE", setting)
		}
		t.settings[key] = value
	}
	var err error
	if t.dial, err = transport.Resolver(c.resolve); err != nil {
		return nil, cli.Usagef("%w", err)
	}
	if c.certFile != "" {
		if t.certificate, err = certs.KeyPair(c.certFile, c.keyFile).Get(); err != nil {
			return nil, cli.Usagef("reading the client certificate: %w", err)
		}
	}
	return t, t.connect(c.certFile, c.keyFile)
}

// trust settles the config's caBundle.
func (c *Connection) trust(config *runtimev1.ExtensionConfig, stdin io.Reader) error {
	bundle := &config.Spec.ClientConfig.CABundle
	if len(c.caFiles) > 0 {
		*bundle = nil
	}
	for _, file := range c.caFiles {
		pem, err := inputfile.Text(file, stdin)
		if err != nil {
			return err
		}
		if _, err := certs.ParsePool(pem); err != nil {
			return inputfile.Errorf(file, "%w", err)
		}
		*bundle = append(append(*bundle, pem...), '\n')
	}
	if len(*bundle) > 0 {
		if _, err := certs.ParsePool(*bundle); err != nil {
			return cli.Usagef("the caBundle of ExtensionConfig %.64q is invalid: %w: correct it, or pass --ca-file", config.Name, err)
		}
	} else if secret := config.Annotations[runtimev1.InjectCAFromSecretAnnotation]; secret != "" {
		return cli.Usagef("ExtensionConfig %.64q has no caBundle yet: save the ca.crt of Secret %.200q and pass it as --ca-file", config.Name, secret)
	}
	return nil
}

func (f *Flags) configs() (dynamic.ResourceInterface, error) {
	config, err := f.kubeconfig.Load()
	if err != nil {
		return nil, err
	}
	config.Timeout = apiTimeout
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, cli.Usagef("reading the kubeconfig: %w", err)
	}
	return client.Resource(runtimev1.GroupVersion.WithResource("extensionconfigs")), nil
}

func (f *Flags) get(ctx context.Context) (*runtimev1.ExtensionConfig, error) {
	configs, err := f.configs()
	if err != nil {
		return nil, err
	}
	object, err := configs.Get(ctx, f.extension, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, cli.Usagef("the cluster has no ExtensionConfig %q: kubectl get extensionconfigs lists those it has", f.extension)
	}
	if err != nil {
		return nil, fmt.Errorf("reading ExtensionConfig %s: %w", f.extension, err)
	}
	config := &runtimev1.ExtensionConfig{}
	return config, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, config)
}

func (f *Flags) completeExtension(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	configs, err := f.configs()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	list, err := configs.List(cmd.Context(), metav1.ListOptions{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []cobra.Completion
	for _, item := range list.Items {
		names = append(names, item.GetName())
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// CheckStdin refuses a command line on which more than one flag reads standard input.
func CheckStdin(cmd *cobra.Command, _ []string) error {
	var readers []string
	for _, name := range []string{"filename", "cluster", "request", "ca-file"} {
		if flag := cmd.Flags().Lookup(name); flag != nil && strings.Trim(flag.Value.String(), "[]") == inputfile.Stdin {
			readers = append(readers, "--"+name)
		}
	}
	if len(readers) > 1 {
		return cli.Usagef("%s both read standard input: give one of them a file", strings.Join(readers[:2], " and "))
	}
	return nil
}

// NoArgs explains TARGET to whoever passes it as an argument.
func NoArgs(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return cli.Usagef("this command takes no arguments: name the extension with --url URL, -f FILE or --extension NAME")
	}
	return nil
}
