// Package target finds the extension that a command line names, and calls it through the real client.
package target

import (
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	runtimev1 "github.com/capi-runtime/runtime-sdk/api/v1beta2"
	"github.com/capi-runtime/runtime-sdk/internal/cli"
	"github.com/capi-runtime/runtime-sdk/internal/cli/inputfile"
	"github.com/capi-runtime/runtime-sdk/internal/wire/certs"
	"github.com/capi-runtime/runtime-sdk/internal/wire/transport"
)

// Help explains TARGET, for a command's long description.
const Help = `TARGET is --url URL --ca-file FILE, or -f extensionconfig.yaml, or --extension NAME from the current
cluster. To reach a Service from outside, run kubectl port-forward and add --resolve.`

// Connection holds the flags that say how to connect to an extension.
type Connection struct {
	caFiles, resolve, settings []string
	certFile, keyFile          string
	// caBundle has the content of caFiles, once they have been read. A pipe can be read only once.
	caBundle []byte
}

// AddConnectionFlags adds the flags of a Connection to cmd.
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
	cmd.Flags().StringArrayVar(&c.settings, "setting", nil, "`KEY=VALUE` to send in the settings, overriding any other value; repeatable")
}

// Flags holds TARGET.
type Flags struct {
	*Connection
	url, file, extension string
	stored
}

// AddFlags adds TARGET to cmd.
func AddFlags(cmd *cobra.Command) *Flags {
	f, flags := &Flags{Connection: AddConnectionFlags(cmd), stored: stored{cli.AddKubeconfigFlags(cmd)}}, cmd.Flags()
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
		config, err = f.get(cmd.Context(), f.extension)
	default:
		err = cli.Usagef("name the extension with exactly one of --url URL, -f FILE and --extension NAME")
	}
	if err != nil {
		return nil, err
	}
	return f.open(config, cmd.InOrStdin())
}

// namedURL matches an address that starts with the name of its ExtensionConfig.
var namedURL = regexp.MustCompile(`^([a-z0-9][a-z0-9-]{0,62})=(.*)$`)

// OpenURL returns the extension at URL or NAME=URL, without contacting it.
func (c *Connection) OpenURL(url string, stdin io.Reader) (*Target, error) {
	config := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: "extension"}}
	config.Spec.ClientConfig.URL = url
	parts := namedURL.FindStringSubmatch(url)
	if parts != nil {
		config.Name, config.Spec.ClientConfig.URL = parts[1], parts[2]
	}
	t, err := c.open(config, stdin)
	if err != nil {
		return nil, err
	}
	t.unnamed = parts == nil
	return t, nil
}

func (c *Connection) open(config *runtimev1.ExtensionConfig, stdin io.Reader) (*Target, error) {
	t := &Target{Config: config, settings: map[string]string{}}
	if err := c.setCABundle(config, stdin); err != nil {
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

// setCABundle sets the config's caBundle from the flags, or checks the one it has.
func (c *Connection) setCABundle(config *runtimev1.ExtensionConfig, stdin io.Reader) error {
	if err := c.readCAFiles(stdin); err != nil {
		return err
	}
	bundle := &config.Spec.ClientConfig.CABundle
	if len(c.caFiles) > 0 {
		*bundle = c.caBundle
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

func (c *Connection) readCAFiles(stdin io.Reader) error {
	if c.caBundle != nil {
		return nil
	}
	for _, file := range c.caFiles {
		pem, err := inputfile.Text(file, stdin)
		if err != nil {
			return err
		}
		if _, err := certs.ParsePool(pem); err != nil {
			return inputfile.Errorf(file, "%w", err)
		}
		c.caBundle = append(append(c.caBundle, pem...), '\n')
	}
	return nil
}

// CheckStdin refuses a command line on which more than one flag reads standard input.
func CheckStdin(cmd *cobra.Command, _ []string) error {
	var readers []string
	for _, name := range []string{"filename", "cluster", "class", "compare", "request", "openapi", "ca-file"} {
		flag := cmd.Flags().Lookup(name)
		if flag == nil {
			continue
		}
		paths := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			paths = list.GetSlice()
		}
		for _, path := range paths {
			if path == inputfile.Stdin {
				readers = append(readers, "--"+name)
			}
		}
	}
	if len(readers) > 1 {
		return cli.Usagef("%s both read standard input: give one of them a file", strings.Join(readers[:2], " and "))
	}
	return nil
}

// NoArgs explains TARGET if it is passed as an argument.
func NoArgs(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return cli.Usagef("this command takes no arguments: name the extension with --url URL, -f FILE or --extension NAME")
	}
	return nil
}
