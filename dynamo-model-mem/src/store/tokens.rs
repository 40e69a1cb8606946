//! The idempotency tokens of transactions that succeeded in the last ten minutes.

use dynamo_model::limits::TOKEN_LIFETIME;
use dynamo_model::value::Text;
use imbl::OrdMap;

use crate::clock::Time;

#[derive(Clone, Default)]
pub(crate) struct Tokens {
    /// When each token expires, and the fingerprint of its request.
    by_token: OrdMap<Text, (Time, u64)>,
    by_expiry: imbl::Vector<(Time, Text)>,
}

impl Tokens {
    /// The fingerprint of the request that used `token`, while it is remembered.
    pub(crate) fn recall(&self, token: &str, now: Time) -> Option<u64> {
        self.by_token.get(token).filter(|(expiry, _)| now < *expiry).map(|(_, fingerprint)| *fingerprint)
    }

    pub(crate) fn remember(&mut self, token: &Text, fingerprint: u64, now: Time) {
        while self.by_expiry.front().is_some_and(|(expiry, _)| *expiry <= now)
            && let Some((_, old)) = self.by_expiry.pop_front()
        {
            if self.recall(&old, now).is_none() {
                self.by_token.remove(&old);
            }
        }
        self.by_token.insert(token.clone(), (now + TOKEN_LIFETIME, fingerprint));
        self.by_expiry.push_back((now + TOKEN_LIFETIME, token.clone()));
    }
}
