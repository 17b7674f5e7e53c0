package protocol_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/capi-runtime/runtime-sdk/internal/wire/protocol"
)

func zip(data []byte) []byte {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	_, _ = writer.Write(data)
	_ = writer.Close()
	return zipped.Bytes()
}

func TestReadBodyNamesABadEncoding(t *testing.T) {
	g := NewWithT(t)
	zipped := zip([]byte("text"))
	g.Expect(protocol.ReadBody(strings.NewReader("text"), 4, "br", 100)).Error().To(MatchError(`unsupported Content-Encoding "br"`))
	g.Expect(protocol.ReadBody(strings.NewReader("text"), 4, "gzip", 100)).Error().To(MatchError(ContainSubstring("invalid gzip")))
	_, err := protocol.ReadBody(bytes.NewReader(zipped[:len(zipped)-1]), -1, "gzip", 100)
	g.Expect(err).To(MatchError(ContainSubstring("unexpected EOF")))
}

// FuzzReadBody checks that a body arrives whole or is refused, however it is framed.
func FuzzReadBody(f *testing.F) {
	const limit = 100
	for _, size := range []int{0, 1, limit, limit + 1, 100 * limit} {
		f.Add(bytes.Repeat([]byte("x"), size))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		g := NewWithT(t)
		check := func(got []byte, err error) {
			g.Expect(string(got)).To(Equal(string(data[:min(len(data), limit)])))
			if len(data) > limit {
				g.Expect(err).To(MatchError(&protocol.TooLargeError{Limit: limit}))
			} else {
				g.Expect(err).NotTo(HaveOccurred())
			}
		}
		check(protocol.ReadBody(bytes.NewReader(data), int64(len(data)), "", limit))
		check(protocol.ReadBody(bytes.NewReader(data), -1, "identity", limit))
		check(protocol.ReadBody(bytes.NewReader(data), 1, "", limit)) // as after a wrapper replaced the body
		if zipped := zip(data); len(zipped) <= limit {
			check(protocol.ReadBody(bytes.NewReader(zipped), int64(len(zipped)), "GZIP", limit))
		}
		got, _ := protocol.ReadBody(bytes.NewReader(data), -1, "gzip", limit)
		g.Expect(len(got)).To(BeNumerically("<=", limit))
	})
}
