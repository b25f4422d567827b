package kerberos

import (
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
)

func TestLibraryErrorNamesTheMissingKeyVersion(t *testing.T) {
	const keyType = etypeID.AES128_CTS_HMAC_SHA1_96
	keys := keytab.New()
	if err := keys.AddEntry("flume", "A.TEST", "throwaway", time.Unix(1, 0), 1, keyType); err != nil {
		t.Fatal(err)
	}
	login := credentials.New("flume", "A.TEST").WithKeytab(keys)
	var reply messages.ASRep
	reply.CName = login.CName()
	reply.CRealm = "A.TEST"
	reply.EncPart.EType = keyType
	reply.EncPart.KVNO = 70000

	_, err := reply.DecryptEncPart(login)
	if err == nil {
		t.Fatal("the library used a key of another version")
	}
	if match := missingVersion.FindStringSubmatch(err.Error()); match == nil || match[1] != "70000" {
		t.Errorf("found %q in %q", match, err)
	}
}
