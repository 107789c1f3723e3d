mod congestion;
mod life;
mod rig;
mod streams;

use wiretrial_base::Time;

const MSS: u64 = 1448;

fn ms(millis: u64) -> Time {
    Time::from_millis(millis)
}

fn secs(seconds: u64) -> Time {
    Time::from_secs(seconds)
}
