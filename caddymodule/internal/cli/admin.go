package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/caddyserver/caddy/v2"
	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	"github.com/spf13/cobra"
)

// adminFlags find the running server's admin API, as those of "caddy reload" do.
type adminFlags struct{ address, config, adapter string }

func (f *adminFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.address, "address", "", "Address of the admin API, if not the default")
	cmd.Flags().StringVarP(&f.config, "config", "c", "", "Configuration file from which to read the admin API's address")
	cmd.Flags().StringVarP(&f.adapter, "adapter", "a", "", "Name of the adapter for --config")
}

// get decodes the answer of an admin route. A refusal's error is the server's own sentence.
func (f *adminFlags) get(ctx context.Context, path string, query url.Values, answer any) error {
	admin, err := caddycmd.DetermineAdminAPIAddress(f.address, nil, f.config, f.adapter)
	if err != nil {
		return fmt.Errorf("finding the admin API: %w", err)
	}
	const absent = "no Caddy with this module answers at %s; start it, or say where it is with --address or --config: %w"
	resp, err := adminRequest(ctx, admin, path+"?"+query.Encode())
	if err != nil {
		return fmt.Errorf(absent, admin, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		var refusal caddy.APIError
		if json.NewDecoder(resp.Body).Decode(&refusal) != nil || refusal.Message == "" {
			return fmt.Errorf(absent, admin, fmt.Errorf("status %d", resp.StatusCode))
		}
		return errors.New(refusal.Message)
	}
	if err := json.NewDecoder(resp.Body).Decode(answer); err != nil {
		return fmt.Errorf("reading the answer of %s: %w", admin, err)
	}
	return nil
}

// adminRequest stands in for caddycmd.AdminAPIRequest, which gives a refusal only as text.
func adminRequest(ctx context.Context, admin, target string) (*http.Response, error) {
	address, err := caddy.ParseNetworkAddress(admin)
	if err != nil {
		return nil, err
	}
	dial, _, _ := strings.Cut(address.JoinHostPort(0), "|") // a socket's permissions may follow
	origin, header := "http://127.0.0.1", http.Header{}
	if !address.IsUnixNetwork() {
		origin = "http://" + dial
		header.Set("Origin", origin) // for enforce_origin
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, origin+target, nil)
	if err != nil {
		return nil, err
	}
	req.Header = header
	return (&http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, address.Network, dial)
	}}).RoundTrip(req)
}
