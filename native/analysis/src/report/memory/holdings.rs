//! What each site of one pool holds, and held at the pool's peak.

use foldhash::HashMap;

use crate::correlate::{Block, Site};

/// In one pool. Further sites are added up as one.
const MAX_SITES: usize = 50_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Amount {
    pub bytes: u64,
    pub count: u64,
}

impl Amount {
    pub fn of(block: Block) -> Self {
        Self { bytes: block.allocation.bytes, count: 1 }
    }

    pub fn add(&mut self, other: Self) {
        *self = Self { bytes: self.bytes.saturating_add(other.bytes), count: self.count + other.count };
    }

    pub fn remove(&mut self, other: Self) {
        *self = Self { bytes: self.bytes.saturating_sub(other.bytes), count: self.count.saturating_sub(other.count) };
    }
}

/// A site, or `None` for those that there was no room for.
pub type Held = (Option<Site>, Amount);

/// A new peak costs nothing: a site keeps what it held only when it first changes after one.
#[derive(Default)]
struct Holding {
    now: Amount,
    kept: Amount,
    /// The number of the peak at which it held `kept`.
    kept_for: u64,
}

#[derive(Default)]
pub struct Holdings {
    sites: HashMap<Option<Site>, Holding>,
    peaks: u64,
}

impl Holdings {
    pub fn has_room_for(&self, site: Site) -> bool {
        self.sites.len() < MAX_SITES
            || [Site::CACHE, Site::UNSEEN].contains(&site)
            || self.sites.contains_key(&Some(site))
    }

    fn holding(&mut self, site: Site) -> &mut Holding {
        let key = self.has_room_for(site).then_some(site);
        let holding = self.sites.entry(key).or_default();
        holding.keep_for(self.peaks);
        holding
    }

    /// What the site holds now, to be changed.
    pub fn of(&mut self, site: Site) -> &mut Amount {
        &mut self.holding(site).now
    }

    /// What the sites hold now is the new peak.
    pub fn mark_peak(&mut self) {
        self.peaks += 1;
    }

    /// Corrects whose a block is, and if `in_peak` whose it was at the peak.
    pub fn give_to_cache(&mut self, block: Block, in_peak: bool) {
        let (amount, at_peak) = (Amount::of(block), if in_peak { Amount::of(block) } else { Amount::default() });
        let site = self.holding(block.site);
        site.now.remove(amount);
        site.kept.remove(at_peak);
        let cache = self.holding(Site::CACHE);
        cache.now.add(amount);
        cache.kept.add(at_peak);
    }

    pub fn clear(&mut self) {
        for holding in self.sites.values_mut() {
            holding.keep_for(self.peaks);
            holding.now = Amount::default();
        }
    }

    pub fn now(&self) -> Vec<Held> {
        self.list(|holding| holding.now)
    }

    pub fn at_peak(&self) -> Vec<Held> {
        self.list(|holding| if holding.kept_for == self.peaks { holding.kept } else { holding.now })
    }

    fn list(&self, amount: impl Fn(&Holding) -> Amount) -> Vec<Held> {
        let all = self.sites.iter().map(|(&site, holding)| (site, amount(holding)));
        all.filter(|&(_, amount)| amount != Amount::default()).collect()
    }
}

impl Holding {
    fn keep_for(&mut self, peak: u64) {
        if self.kept_for != peak {
            (self.kept, self.kept_for) = (self.now, peak);
        }
    }
}
