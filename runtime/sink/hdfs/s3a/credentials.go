package s3a

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// source is where credentials may come from. It returns nil if it has none.
type source func(settings, *http.Transport) (*credentials.Credentials, error)

// providers are Hadoop's and Amazon's classes, without their packages.
var providers = map[string][]source{
	"SimpleAWSCredentialsProvider":           {fromSite},
	"TemporaryAWSCredentialsProvider":        {fromSite},
	"BasicAWSCredentialsProvider":            {fromSite},
	"EnvironmentVariableCredentialsProvider": {fromEnvironment},
	"ProfileCredentialsProvider":             {fromProfile},
	"ProfileAWSCredentialsProvider":          {fromProfile},
	"AnonymousAWSCredentialsProvider":        {anonymous},

	"IAMInstanceCredentialsProvider":           {fromRole},
	"InstanceProfileCredentialsProvider":       {fromRole},
	"SharedInstanceProfileCredentialsProvider": {fromRole},
	"ContainerCredentialsProvider":             {fromRole},
	"EC2ContainerCredentialsProviderWrapper":   {fromRole},
	"WebIdentityTokenCredentialsProvider":      {fromWebIdentity},
	"WebIdentityTokenFileCredentialsProvider":  {fromWebIdentity},

	"DefaultAWSCredentialsProviderChain": {fromEnvironment, fromWebIdentity, fromProfile, fromRole},
	"DefaultCredentialsProvider":         {fromEnvironment, fromWebIdentity, fromProfile, fromRole},
}

// credentials are those of the first provider that has any. No other source is tried,
// since to write as somebody else is no better than not to write.
func (s settings) credentials(transport *http.Transport) (*credentials.Credentials, error) {
	var sources []source
	for _, class := range s.conf.List(s.keys("aws.credentials.provider")...) {
		known := providers[class[strings.LastIndexByte(class, '.')+1:]]
		stock := strings.HasPrefix(class, "org.apache.hadoop.") || strings.HasPrefix(class, "com.amazonaws.") || strings.HasPrefix(class, "software.amazon.")
		if known == nil || !stock {
			return nil, fmt.Errorf("fs.s3a.aws.credentials.provider names %s, which is not supported", class)
		}
		sources = append(sources, known...)
	}
	if sources == nil {
		sources = []source{fromSite, fromEnvironment, fromWebIdentity, fromRole}
	}
	for _, from := range sources {
		found, err := from(s, transport)
		if found != nil || err != nil {
			return found, err
		}
	}
	return nil, errors.New("no provider of fs.s3a.aws.credentials.provider has credentials")
}

func fromSite(s settings, _ *http.Transport) (*credentials.Credentials, error) {
	id, err1 := s.secret("access.key")
	secret, err2 := s.secret("secret.key")
	token, err3 := s.secret("session.token")
	switch err := cmp.Or(err1, err2, err3); {
	case err != nil:
		return nil, err
	case (id == "") != (secret == ""):
		return nil, errors.New("fs.s3a.access.key and fs.s3a.secret.key must be given together")
	case id == "":
		return nil, nil
	}
	return credentials.NewStaticV4(id, secret, token), nil
}

func fromEnvironment(settings, *http.Transport) (*credentials.Credentials, error) {
	if cmp.Or(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_ACCESS_KEY")) == "" {
		return nil, nil
	}
	return credentials.NewEnvAWS(), nil
}

func fromProfile(s settings, _ *http.Transport) (*credentials.Credentials, error) {
	home, _ := os.UserHomeDir() // With no home there is no such file.
	path := cmp.Or(s.get("auth.profile.file"), os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(home, ".aws", "credentials"))
	_, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return credentials.NewFileAWSCredentials(path, s.get("auth.profile.name")), err
}

func anonymous(settings, *http.Transport) (*credentials.Credentials, error) {
	return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
}

// fromWebIdentity asks Amazon's token service, which is beyond the proxy like S3 itself.
func fromWebIdentity(_ settings, transport *http.Transport) (*credentials.Credentials, error) {
	if os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE") == "" {
		return nil, nil
	}
	return credentials.New(&credentials.IAM{Client: &http.Client{Transport: transport}, Endpoint: os.Getenv("AWS_ENDPOINT_URL_STS")}), nil
}

// fromRole asks this host's or this container's own service. A proxy would see the keys,
// or answer with those of its own host.
func fromRole(s settings, transport *http.Transport) (*credentials.Credentials, error) {
	// The library prefers a web identity, wherever there is one.
	if found, err := fromWebIdentity(s, transport); found != nil {
		return found, err
	}
	direct := transport.Clone()
	direct.Proxy = nil
	role := &credentials.IAM{Client: &http.Client{Transport: direct}}
	inContainer := os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
	if !inContainer {
		if strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
			return nil, nil
		}
		role.Endpoint = strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")
	}
	return credentials.New(role), nil
}
