package origin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/flumec/flumec/compiler"
)

// web reads from a server. It asks for the whole text each time, since
// If-Modified-Since misses an edit within the same second.
func web(u *url.URL) Origin {
	// The rest of a URL may hold a password or a token.
	name := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	return func(ctx context.Context) (compiler.File, error) {
		data, err := get(ctx, u)
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		if err != nil {
			return compiler.File{}, fmt.Errorf("%s: %w", name, err)
		}
		return compiler.File{Name: name, Data: data}, nil
	}
}

func get(ctx context.Context, u *url.URL) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server says %s", response.Status)
	}
	return readBounded(response.Body)
}
