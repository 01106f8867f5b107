package wire

import (
	"io"
	"net/http"
)

const (
	maxErrorBytes = 64 << 10
	maxReplyBytes = 128 << 20
)

// Client returns the HTTP client for an SDK. Any response but a success comes
// back as a [*loop.Error], because the SDKs each lose some of it: the headers,
// or a body that is not in their provider's form. So no redirect is followed,
// and no key goes to another host.
func Client() *http.Client { return &http.Client{Transport: transport{}} }

type transport struct{}

func (transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, unreachable(request.URL.Host, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		response.Body = body{io.LimitReader(response.Body, maxReplyBytes), response.Body}
		return response, nil
	}
	defer response.Body.Close()                                         //nolint:errcheck // It was only read.
	said, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // The status stands without it.
	return nil, refused(response, said)
}

// body ends where its connection breaks. A reply that lacks its last event is
// noticed either way, and Google's SDK would print the error on stderr.
type body struct {
	reader io.Reader
	io.Closer
}

func (b body) Read(p []byte) (int, error) {
	n, err := b.reader.Read(p)
	if err != nil {
		err = io.EOF
	}
	return n, err
}
