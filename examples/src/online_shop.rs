//! AWS's OnlineShop design: nine entities in one table, fitted to items that were written without this crate.
//!
//! Ids exist only inside keys, and an order item's date and customer only inside index keys. Prices are text.

use dynamo_model::prelude::*;
use jiff::civil::DateTime;

#[derive(Table, Clone, Debug, PartialEq)]
#[dynamo(pk = "PK", sk = "SK", tag = "EntityType", raw, scans)]
#[dynamo(gsi1(name = "GSI1", pk = "GSI1-PK", sk = "GSI1-SK"))]
#[dynamo(gsi2(name = "GSI2", pk = "GSI2-PK", sk = "GSI2-SK"))]
pub enum OnlineShop {
    Customer(Customer),
    Product(Product),
    Warehouse(Warehouse),
    WarehouseItem(WarehouseItem),
    Order(Order),
    OrderItem(OrderItem),
    Invoice(Invoice),
    Shipment(Shipment),
    ShipmentItem(ShipmentItem),
}

#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "c#{id}", sk = "c#{id}", rename_all = "PascalCase")]
pub struct Customer {
    #[dynamo(key_only)]
    pub id: String,
    pub email: String,
    pub name: String,
}

#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "p#{id}", sk = "p#{id}", rename_all = "PascalCase")]
pub struct Product {
    #[dynamo(key_only)]
    pub id: String,
    pub detail: ProductDetail,
    #[dynamo(as_text)]
    pub price: u32,
}

#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "w#{id}", sk = "w#{id}", rename_all = "PascalCase")]
pub struct Warehouse {
    #[dynamo(key_only)]
    pub id: String,
    pub address: Address,
}

/// The stock of one product in one warehouse.
#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "p#{product}", sk = "w#{warehouse}", rename_all = "PascalCase")]
#[dynamo(gsi2pk = "w#{warehouse}", gsi2sk = "p#{product}")]
pub struct WarehouseItem {
    #[dynamo(key_only)]
    pub product: String,
    #[dynamo(key_only)]
    pub warehouse: String,
    #[dynamo(as_text)]
    pub quantity: u32,
}

#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "o#{id}", sk = "c#{customer}", rename_all = "PascalCase")]
pub struct Order {
    #[dynamo(key_only)]
    pub id: String,
    #[dynamo(key_only)]
    pub customer: String,
    pub date: DateTime,
}

#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "o#{order}", sk = "p#{product}", rename_all = "PascalCase")]
#[dynamo(gsi1pk = "p#{product}", gsi1sk = "{date}")]
#[dynamo(gsi2pk = "c#{customer}", gsi2sk = "{date}")]
pub struct OrderItem {
    #[dynamo(key_only)]
    pub order: String,
    #[dynamo(key_only)]
    pub product: String,
    #[dynamo(key_only)]
    pub customer: String,
    #[dynamo(key_only)]
    pub date: DateTime,
    #[dynamo(as_text)]
    pub price: u32,
    #[dynamo(as_text)]
    pub quantity: u32,
}

#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "o#{order}", sk = "i#{id}", rename_all = "PascalCase")]
#[dynamo(gsi1pk = "i#{id}", gsi1sk = "i#{id}")]
#[dynamo(gsi2pk = "c#{customer}", gsi2sk = "{date}")]
pub struct Invoice {
    #[dynamo(key_only)]
    pub order: String,
    #[dynamo(key_only)]
    pub id: String,
    #[dynamo(key_only)]
    pub customer: String,
    pub date: DateTime,
    #[dynamo(as_text)]
    pub amount: u32,
    pub detail: InvoiceDetail,
}

#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "o#{order}", sk = "sh#{id}", rename_all = "PascalCase")]
#[dynamo(gsi1pk = "sh#{id}", gsi1sk = "sh#{id}")]
#[dynamo(gsi2pk = "w#{warehouse}", gsi2sk = "sh#{id}")]
pub struct Shipment {
    #[dynamo(key_only)]
    pub order: String,
    #[dynamo(key_only)]
    pub id: String,
    #[dynamo(key_only)]
    pub warehouse: String,
    pub address: Address,
    pub r#type: String,
    pub date: DateTime,
}

#[derive(Entity, Clone, Debug, PartialEq)]
#[dynamo(table = OnlineShop, pk = "o#{order}", sk = "shp#{id}", rename_all = "PascalCase")]
#[dynamo(gsi1pk = "sh#{shipment}", gsi1sk = "p#{product}")]
pub struct ShipmentItem {
    #[dynamo(key_only)]
    pub order: String,
    #[dynamo(key_only)]
    pub id: String,
    #[dynamo(key_only)]
    pub shipment: String,
    #[dynamo(key_only)]
    pub product: String,
    #[dynamo(as_text)]
    pub quantity: u32,
}

#[derive(Attribute, Clone, Debug, PartialEq)]
#[dynamo(rename_all = "PascalCase")]
pub struct ProductDetail {
    pub name: String,
    pub description: String,
}

#[derive(Attribute, Clone, Debug, PartialEq)]
#[dynamo(rename_all = "PascalCase")]
pub struct Address {
    pub country: String,
    pub county: String,
    pub city: String,
    pub street: String,
    pub number: String,
    pub zip_code: String,
}

#[derive(Attribute, Clone, Debug, PartialEq)]
#[dynamo(rename_all = "PascalCase")]
pub struct InvoiceDetail {
    pub payments: Vec<Payment>,
}

#[derive(Attribute, Clone, Debug, PartialEq)]
#[dynamo(rename_all = "PascalCase")]
pub struct Payment {
    pub r#type: String,
    pub amount: u32,
    pub data: String,
}

/// An order with all its parts.
#[derive(Collection, Debug)]
#[dynamo(table = OnlineShop, pk = "o#{id}")]
pub struct OrderDetails {
    pub order: Option<Order>,
    pub items: Vec<OrderItem>,
    pub invoices: Vec<Invoice>,
    pub shipments: Vec<Shipment>,
    pub shipment_items: Vec<ShipmentItem>,
}

/// A shipment with what is in it.
#[derive(Collection, Debug)]
#[dynamo(table = OnlineShop, gsi1pk = "sh#{id}")]
pub struct ShipmentDetails {
    pub shipment: Option<Shipment>,
    pub items: Vec<ShipmentItem>,
}

/// What a warehouse holds, and what it has sent.
#[derive(Collection, Debug)]
#[dynamo(table = OnlineShop, gsi2pk = "w#{id}")]
pub struct WarehouseActivity {
    pub stock: Vec<WarehouseItem>,
    pub shipments: Vec<Shipment>,
}
