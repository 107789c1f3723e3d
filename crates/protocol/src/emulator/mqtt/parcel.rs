//! A message on its way to subscribers, with the work that they can share.

use std::rc::Rc;

use bytes::Bytes;
use wiretrial_format::experiment::plan::MqttVersion;

use crate::mqtt::Message;
use crate::mqtt::codec::{Publish, PublishProperties};

/// A message that is kept for later.
pub(super) struct Kept {
    pub publish: Publish,
    /// What it counts for against a limit on bytes.
    pub size: usize,
}

impl Kept {
    /// A copy that shares no buffer with `publish`, which would keep the whole of its read alive.
    fn copy(publish: &Publish) -> Self {
        let mut size = publish.topic.len() + publish.payload.len();
        let properties = publish.properties.as_ref().map(|properties| {
            let PublishProperties { content_type, response_topic, user_properties, .. } =
                properties;
            let correlation_data = properties.correlation_data.as_deref();
            size += correlation_data.map_or(0, <[u8]>::len) + size_of_val(&user_properties[..]);
            let mut copy = |text: &str| {
                size += text.len();
                text.into()
            };
            PublishProperties {
                content_type: content_type.as_deref().map(&mut copy),
                response_topic: response_topic.as_deref().map(&mut copy),
                user_properties: user_properties.iter().map(|(a, b)| (copy(a), copy(b))).collect(),
                correlation_data: correlation_data.map(Bytes::copy_from_slice),
                ..properties.clone()
            }
        });
        Self { publish: Publish { properties, ..Message::of(publish).to_publish() }, size }
    }
}

pub(super) struct Parcel<'a> {
    pub publish: &'a Publish,
    /// Its packet at QoS 0 without flags, by version, if there is more than one recipient.
    plain: Option<[Option<Box<[u8]>>; 2]>,
    kept: Option<Rc<Kept>>,
}

impl<'a> Parcel<'a> {
    pub(super) fn new(publish: &'a Publish, recipients: usize) -> Self {
        Self { publish, plain: (recipients > 1).then(Default::default), kept: None }
    }

    pub(super) fn of_kept(kept: &'a Rc<Kept>) -> Self {
        Self { publish: &kept.publish, plain: None, kept: Some(kept.clone()) }
    }

    pub(super) fn keep(&mut self) -> Rc<Kept> {
        self.kept.get_or_insert_with(|| Rc::new(Kept::copy(self.publish))).clone()
    }

    /// The place for its plain packet, if that is worth keeping.
    pub(super) fn plain(&mut self, version: MqttVersion) -> Option<&mut Option<Box<[u8]>>> {
        Some(&mut self.plain.as_mut()?[version as usize])
    }
}
