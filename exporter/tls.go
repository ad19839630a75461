package exporter

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

func (t *target) resolveTLS() error {
	t.tls = &tls.Config{MinVersion: tls.VersionTLS12}
	return errors.Join(t.loadCA(), t.loadClientCertificate())
}

func (t *target) loadCA() error {
	if t.CAFile == "" {
		return nil
	}
	certificate, err := readPEM("CA certificate", t.CAFile)
	if err != nil {
		return err
	}
	t.tls.RootCAs = x509.NewCertPool()
	if !t.tls.RootCAs.AppendCertsFromPEM(certificate) {
		return fmt.Errorf("%s holds no PEM certificate", t.CAFile)
	}
	return nil
}

func (t *target) loadClientCertificate() error {
	if t.CertFile == "" && t.KeyFile == "" {
		return nil
	}
	if t.CertFile == "" || t.KeyFile == "" {
		return errors.New("a client certificate and its key must be given together")
	}
	certificate, certificateErr := readPEM("client certificate", t.CertFile)
	key, keyErr := readPEM("client key", t.KeyFile)
	if err := errors.Join(certificateErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return fmt.Errorf("cannot load the client certificate: %w", err)
	}
	t.tls.Certificates = []tls.Certificate{pair}
	return nil
}

// readPEM never repeats a name that it cannot open: people pass the content by mistake, as it is or in base64.
func readPEM(what, name string) ([]byte, error) {
	if strings.Contains(name, "-----BEGIN") {
		return nil, fmt.Errorf("the %s must be given as the name of a file, not as its content", what)
	}
	content, err := os.ReadFile(name)
	var pathError *fs.PathError
	if errors.As(err, &pathError) {
		return nil, fmt.Errorf("cannot read the file of the %s: %w", what, pathError.Err)
	}
	return content, err
}
